# A cluster whose TreeWidth is above its node count, where the stock plugin's barrier does not wait.
# lab: -N 5 -s TreeWidth=50

load cluster

@test "tcp: the probes pass with TreeWidth above the node count" { check_probes tcp 5 5 step -N5; }
@test "ucx: the probes pass with TreeWidth above the node count" { check_probes ucx 5 5 step -N5; }
