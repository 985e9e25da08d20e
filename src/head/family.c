#include "head/family.h"

bool family_pass(struct head *head, const struct letter *letter)
{
	return false;
}
