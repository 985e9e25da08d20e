# Jobs over the ucx backend.

load jobs

@test "the probes pass" { check_probes ucx 4 8 launch dconn run -N 4 -n 8; }
