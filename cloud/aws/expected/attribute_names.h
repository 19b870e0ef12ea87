/* The names of the attributes of an NLB, its target groups and its listeners. */
#ifndef LBDRIFT_AWS_EXPECTED_ATTRIBUTE_NAMES_H
#define LBDRIFT_AWS_EXPECTED_ATTRIBUTE_NAMES_H

/* The known name that this one is, or is within two edits of. Otherwise NULL. */
const char *aws_meant_attribute(const char *name);

#endif
