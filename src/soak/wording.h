/* A suspect in words. Each appends to a buffer of MESSAGE_SIZE bytes. */
#pragma once

#include "soak/state.h"

const char *suspect_symptom(const Suspect *suspect);
bool suspect_is_link(const Suspect *suspect);

/* Its rank, host and GPU, and for a link those of the other end. */
void suspect_name(const Soak *soak, const Suspect *suspect, char *text);
void suspect_evidence(const Soak *soak, const Suspect *suspect, char *text);

/* For a POSIX shell, on the same hosts. */
void suspect_replay(const Soak *soak, const Suspect *suspect, char *text);
