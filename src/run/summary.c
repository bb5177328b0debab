#include "run/summary.h"

#include "base/host.h"
#include "base/memory.h"

static void measure_rank(const Run *run, double loop, double costs[COST_COUNT]) {
    Engine *engine = run->machine.engine;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        costs[phase] = run->timers.seconds[phase];
        costs[COST_COMPUTING] += phase_is_computing(phase) ? costs[phase] : 0;
    }
    double own = timers_loop_seconds(&run->timers);
    /* A rank whose loop is shorter came early to its outputs, and waited there. */
    costs[PHASE_WAIT] += loop - own;
    costs[PHASE_OUTPUT] = fmax(costs[PHASE_OUTPUT] - (loop - own), 0);
    costs[COST_CORE_WAIT] = run->meters.core_wait > loop ? loop : run->meters.core_wait;
    costs[COST_PARTICLES] = engine->owned;
    costs[COST_PAIRS] = engine->methods.count_pairs(engine);
    costs[COST_INTERACTIONS] = run->interactions;
    /* The first and the last step have one force evaluation more. */
    double evaluations = (double)(engine->step - run->first_step + 2);
    costs[COST_MESSAGES] = engine->messages / evaluations;
    costs[COST_BYTES] = engine->bytes / evaluations;
    costs[COST_HOST_BYTES] = host_peak_bytes();
    costs[COST_GPU_BYTES] = machine_gpu_peak_bytes(&run->machine);
    costs[COST_JOULES] = run->meters.joules;
}

static Spread spread_of(const Summary *summary, int ranks, int cost) {
    Spread spread = {NAN, 0, NAN};
    for (int rank = 0; rank < ranks; rank++) {
        double value = summary->ranks[rank][cost];
        spread = (Spread){fmin(spread.min, value), spread.mean + value, fmax(spread.max, value)};
    }
    spread.mean /= ranks;
    return spread;
}

Summary summary_gather(Run *run, bool finished) {
    const Comm *comm = run->comm;
    double mine[COST_COUNT] = {0};
    double seconds = comm_reduce_double(comm, REDUCE_MAX, timers_loop_seconds(&run->timers));
    measure_rank(run, seconds, mine);
    Summary summary = {.finished = finished,
                       .ranks = memory_allocate(comm, comm->ranks, sizeof mine),
                       .loop_seconds = seconds,
                       .load_balance = NAN,
                       .communication = NAN,
                       .joules = NAN};
    comm_gather_to_all(comm, mine, sizeof mine, summary.ranks);
    for (int cost = 0; cost < COST_COUNT; cost++)
        summary.costs[cost] = spread_of(&summary, comm->ranks, cost);
    const Spread computing = summary.costs[COST_COMPUTING];
    while (summary.ranks[summary.slowest_rank][COST_COMPUTING] < computing.max)
        summary.slowest_rank++;
    int64_t steps = run->machine.engine->step - run->first_timed_step;
    if (steps == 0)
        return summary;
    summary.rate = (double)run->frame.total * (double)steps / seconds;
    summary.interaction_rate = summary.costs[COST_INTERACTIONS].mean * comm->ranks / seconds;
    summary.load_balance = fmin(computing.mean / computing.max, 1);
    summary.communication = fmin(computing.max / seconds, 1);
    if (run->machine.gpu)
        summary.joules = summary.costs[COST_JOULES].mean * comm->ranks;
    return summary;
}

static void write_text_field(FILE *stream, const char *text) {
    fputs(",\"", stream);
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    fputc('"', stream);
}

typedef struct Table {
    const Run *run;
    const Summary *summary;
} Table;

static void write_table(FILE *stream, const void *context) {
    const Table *table = context;
    fputs("rank,host,gpu,uuid,cores,particles,pairs", stream);
    for (Phase phase = PHASE_FORCES; phase < PHASE_COUNT; phase++)
        fprintf(stream, ",%s", phase_name(phase));
    fputs(",core_wait\n", stream);
    for (int rank = 0; rank < table->run->comm->ranks; rank++) {
        const Placement *place = &table->run->meters.placements[rank];
        const double *costs = table->summary->ranks[rank];
        char uuid[UUID_TEXT_SIZE];
        fprintf(stream, "%d", rank);
        write_text_field(stream, place->host);
        write_text_field(stream, place->gpu.name);
        write_text_field(stream, *place->gpu.name ? gpu_uuid_text(&place->gpu, uuid) : "");
        write_text_field(stream, place->cores.list);
        fprintf(stream, ",%.0f,%.0f", costs[COST_PARTICLES], costs[COST_PAIRS]);
        for (int cost = PHASE_FORCES; cost <= COST_CORE_WAIT; cost++)
            fprintf(stream, ",%.6g", costs[cost]);
        fputc('\n', stream);
    }
}

void summary_write_ranks(const Run *run, const Summary *summary, Problem *problem) {
    file_write_text(&run->directory.results, RANKS_NAME, write_table, &(Table){run, summary},
                    problem);
}
