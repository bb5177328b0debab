/* 64-bit digests. Those of particles are added, so their order does not matter. */
#pragma once

#include "physics/portable.h"

/* SplitMix64's finaliser: a bijection, so a change to any one word changes the digest. */
FORMULA uint64_t digest_word(uint64_t digest, uint64_t word) {
    uint64_t mixed = (digest ^ word) + 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

uint64_t digest_doubles(uint64_t digest, const double *values, int count);
uint64_t digest_text(uint64_t digest, const char *text);
