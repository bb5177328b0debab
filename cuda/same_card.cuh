/* Ranks on one card read each other's messages from its memory, by CUDA IPC. MPI only says when. */
#pragma once

#include "device.cuh"

struct SameCard;

/* Both are collective. */
SameCard *same_card_open(Gpu *gpu, const GpuInfo *card);
void same_card_close(SameCard *self);

/* Lays out the messages that can go this way, and leaves the other peers in `rest`. */
void same_card_send(SameCard *self, const Exchange &exchange, Pattern *rest);

/* Once the GPU has done that. */
void same_card_receive(SameCard *self, void *receive, size_t item_size);
