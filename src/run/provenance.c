#include "run/provenance.h"

#include "base/clock.h"

#include <stdlib.h>

static void read_command(char command[MESSAGE_SIZE]) {
    FILE *words = fopen("/proc/self/cmdline", "re");
    if (!words)
        return;
    char *word = NULL;
    for (size_t room = 0; getdelim(&word, &room, '\0', words) > 0;) {
        if (*command)
            message_append(command, " ");
        message_append_for_shell(command, word);
    }
    free(word);
    fclose(words);
}

static void write_origin(Json *json, const Run *run) {
    char date[DATE_SIZE];
    char command[MESSAGE_SIZE] = "";
    read_command(command);
    json_open(json, "provenance", '{');
    json_text(json, "started", clock_date(run->stopwatch.started, date));
    json_text_if_any(json, "command", command);
    json_open(json, "build", '{');
    json_text_if_any(json, "revision", BUILD_REVISION);
    json_text(json, "sources", BUILD_SOURCES);
    json_text(json, "compiler", NBODY_COMPILER);
    json_text(json, "flags", BUILD_FLAGS);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_versions(Json *json, const Run *run) {
    Versions versions = machine_versions(run->comm);
    json_open(json, "versions", '{');
    json_text(json, "nbody", NBODY_VERSION);
    json_text(json, "compiler", NBODY_COMPILER);
    json_text(json, "mpi", versions.mpi);
    json_text(json, "hdf5", versions.hdf5);
    json_text_if_any(json, "cuda", versions.cuda);
    json_text_if_any(json, "nccl", versions.nccl);
    json_text_if_any(json, "driver", run->machine.card.driver);
    json_text_if_any(json, "driver_release", run->meters.energy.driver);
    json_close(json, '}');
}

/* The different names at `offset` in the ranks' placements, in ascending order. */
static void write_names(Json *json, const char *key, const Run *run, size_t offset) {
    json_open(json, key, '[');
    for (const char *last = ""; last;) {
        const char *next = NULL;
        for (int rank = 0; rank < run->comm->ranks; rank++) {
            const char *name = (const char *)&run->meters.placements[rank] + offset;
            if (strcmp(name, last) > 0 && (!next || strcmp(name, next) < 0))
                next = name;
        }
        if (next)
            json_text(json, NULL, next);
        last = next;
    }
    json_close(json, ']');
}

static void write_hardware(Json *json, const Run *run) {
    const Machine *machine = &run->machine;
    json_open(json, "hardware", '{');
    json_integer(json, "nodes", run->comm->nodes);
    json_text(json, "host", run->comm->host);
    write_names(json, "hosts", run, offsetof(Placement, host));
    json_text(json, "cpu", machine->cpu_name);
    json_text(json, "simd", machine->simd);
    json_text_if_any(json, "gpu", machine->card.name);
    write_names(json, "gpus", run, offsetof(Placement, gpu.name));
    json_real(json, "ranks_per_gpu", machine->gpu ? (double)run->meters.ranks_per_gpu : NAN);
    json_close(json, '}');
}

void provenance_write(Json *json, const Run *run) {
    write_origin(json, run);
    write_versions(json, run);
    write_hardware(json, run);
}
