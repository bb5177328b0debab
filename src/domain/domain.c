#include "domain/domain.h"

#include "base/memory.h"
#include "comm/failure.h"
#include "domain/redistribute.h"

#include <inttypes.h>
#include <stdlib.h>

/* Balance is looked at once in so many rebuilds. A look and a cut sample so many of a rank's
 * particles. */
enum { REBUILDS_PER_LOOK = 10, POINTS_PER_LOOK = 1 << 12, POINTS_PER_CUT = 1 << 16 };

/* The busiest rank may have this much more work than the mean, or than the last cuts gave it. */
static const double TOLERATED_EXCESS = 1.05;

/* Moving a particle takes about as long as this many pairs. */
enum { PARTICLE_WEIGHT = 2 };

typedef struct Domain {
    Engine engine;
    Backend *backend;
    Transport *transport;
    double skin, reach; /* of the lists */
    bool loopback;
    Decomposition decomposition;
    HaloPlan halo_plan;
    Route migration_route, halo_route;
    SiteCounts counts;
    double best_imbalance; /* just after the last cuts */
} Domain;

/* Indices within a rank have 32 bits; this leaves them room for padding. */
static int checked_count(const Domain *domain, int64_t sites) {
    if (sites > 2000000000)
        fail(domain->engine.job, STATUS_FAILED,
             "%" PRId64 " particles and ghosts on one rank are over the limit of 2e9; use more "
             "ranks",
             sites);
    return (int)sites;
}

static void require_memory(const Domain *domain, int64_t total) {
    double reach = domain->reach;
    double neighbours =
        4.19 * reach * reach * reach * (double)total / domain->engine.model->box.volume;
    double each = domain->backend->host_bytes(neighbours) + 2 * sizeof(Particle);
    char purpose[MESSAGE_SIZE] = "";
    message_append(purpose, "running %" PRId64 " particles with about %.0f neighbours each", total,
                   neighbours);
    memory_require(domain->engine.job, each * (double)total / domain->engine.job->ranks, purpose);
}

/* With whom a rank may have to exchange particles. */
typedef enum Partners { PARTNERS_NEAR, PARTNERS_ANY } Partners;

static void exchange_into_inbox(Domain *domain, Route *route, Partners partners,
                                const int64_t *counts, const void *send, size_t item_size) {
    const Job *job = domain->engine.job;
    const HaloPlan *plan = &domain->halo_plan;
    if (partners == PARTNERS_NEAR)
        route_plan_among(job, route, counts, plan->neighbours, plan->neighbour_count);
    else
        route_plan(job, route, counts);
    void *inbox = domain->backend->inbox(domain->backend, (size_t)route->receive_total * item_size);
    engine_exchange(&domain->engine, domain->transport, &(Exchange){route, send, inbox, item_size});
}

static void migrate(Domain *domain, Partners partners) {
    const Job *job = domain->engine.job;
    int64_t *counts = ALLOCATE(job, int64_t, job->ranks);
    const void *leavers =
        domain->backend->pack_leavers(domain->backend, &domain->decomposition, counts);
    exchange_into_inbox(domain, &domain->migration_route, partners, counts, leavers,
                        sizeof(Particle));
    free(counts);
}

static void sort_owned(Domain *domain) {
    const Route *route = &domain->migration_route;
    int present = checked_count(domain, domain->counts.owned + route->receive_total);
    domain->counts.owned = present - (int)route->send_total;
    Grid grid = grid_plan(&domain->engine.model->box, &domain->halo_plan.span, domain->reach,
                          domain->counts.owned);
    domain->backend->sort(domain->backend, &grid, (int)route->receive_total, domain->counts.owned);
}

static void exchange_ghosts(Domain *domain) {
    const Job *job = domain->engine.job;
    const HaloPlan *plan = &domain->halo_plan;
    Backend *backend = domain->backend;
    int64_t *starts = ALLOCATE(job, int64_t, plan->zone_count + 1);
    int64_t *counts = ALLOCATE(job, int64_t, job->ranks);
    backend->count_ghosts(backend, plan, starts + 1);
    for (int zone = 0; zone < plan->zone_count; zone++) {
        counts[plan->zones[zone].rank] += starts[zone + 1];
        starts[zone + 1] += starts[zone];
    }
    checked_count(domain, starts[plan->zone_count]);
    int64_t images = domain->loopback ? 0 : counts[job->rank];
    counts[job->rank] -= images;

    const void *ghosts = backend->pack_ghosts(backend, plan, starts);
    exchange_into_inbox(domain, &domain->halo_route, PARTNERS_NEAR, counts, ghosts,
                        sizeof(AnchorPosition));
    checked_count(domain, domain->counts.owned + domain->halo_route.receive_total + images);
    domain->counts.received = (int)domain->halo_route.receive_total;
    domain->counts.images = (int)images;
    free(counts);
    free(starts);
}

static void cut_box(Domain *domain, const WeightedPoint *points, int count) {
    const Job *job = domain->engine.job;
    const Box *box = &domain->engine.model->box;
    int64_t serial = domain->decomposition.serial;
    halo_plan_destroy(&domain->halo_plan);
    decomposition_destroy(&domain->decomposition);
    int *nodes = ALLOCATE(job, int, job->ranks);
    job_gather_to_all(job, &job->node, sizeof job->node, nodes);
    domain->decomposition = decomposition_create(job, box, nodes, job->ranks, points, count);
    free(nodes);
    domain->decomposition.serial = serial + 1;
    domain->decomposition.loopback = domain->loopback;
    domain->halo_plan = halo_plan_create(job, &domain->decomposition, box, domain->reach,
                                         longest_lead(domain->skin));
}

static void rebuild_lists(Domain *domain, Partners partners) {
    timers_enter(domain->engine.timers, PHASE_MIGRATE);
    if (domain->engine.job->ranks > 1 || domain->loopback)
        migrate(domain, partners);
    sort_owned(domain);
    exchange_ghosts(domain);
    timers_enter(domain->engine.timers, PHASE_LISTS);
    domain->backend->build_lists(domain->backend, domain->counts);
    domain->engine.owned = domain->counts.owned;
}

typedef struct Workload {
    WeightedPoint *points;
    int count;
    double pairs, work;
} Workload;

static Workload sample_workload(const Domain *domain, int most_points) {
    int stride = domain->counts.owned / most_points + 1;
    Workload load = {.count = (domain->counts.owned + stride - 1) / stride};
    load.points = ALLOCATE(domain->engine.job, WeightedPoint, load.count);
    domain->backend->sample(domain->backend, stride, load.points);
    for (int i = 0; i < load.count; i++) {
        load.pairs += 0.5 * (double)(stride * load.points[i].weight);
        load.points[i].weight = stride * (load.points[i].weight + PARTICLE_WEIGHT);
        load.work += (double)load.points[i].weight;
    }
    return load;
}

static double measure_imbalance(const Domain *domain) {
    const Job *job = domain->engine.job;
    Workload load = sample_workload(domain, POINTS_PER_LOOK);
    free(load.points);
    return job_reduce_double(job, REDUCE_MAX, load.work) * job->ranks /
           job_reduce_double(job, REDUCE_SUM, load.work);
}

/* Moves the cuts and rebuilds if that is worth it. Ordinary migration carries the particles. */
static bool rebalance(Domain *domain) {
    if (domain->engine.job->ranks == 1 && !domain->loopback)
        return false;
    timers_enter(domain->engine.timers, PHASE_MIGRATE);
    double imbalance = measure_imbalance(domain);
    domain->best_imbalance = fmin(domain->best_imbalance, imbalance);
    if (!(imbalance > TOLERATED_EXCESS * domain->best_imbalance))
        return false;
    Workload load = sample_workload(domain, POINTS_PER_CUT);
    cut_box(domain, load.points, load.count);
    free(load.points);
    rebuild_lists(domain, PARTNERS_ANY);
    domain->best_imbalance = measure_imbalance(domain);
    domain->engine.rebalances++;
    return true;
}

/* Short of scattering, a particle has gone under a lead, half the skin and a cutoff, and all ranks
 * that near are neighbours. */
static void rebuild(Engine *engine, ListAge lists) {
    Domain *domain = (Domain *)engine;
    if (++engine->rebuilds % REBUILDS_PER_LOOK != 0 || !rebalance(domain))
        rebuild_lists(domain, lists == LISTS_SCATTERED ? PARTNERS_ANY : PARTNERS_NEAR);
}

static void start(Engine *engine, Particles *particles) {
    Domain *domain = (Domain *)engine;
    const Job *job = engine->job;
    require_memory(domain, engine->model->particles);
    int count = checked_count(domain, particles->count);
    WeightedPoint *points = ALLOCATE(job, WeightedPoint, job->ranks > 1 ? count : 0);
    for (int i = 0; i < count && job->ranks > 1; i++) {
        memcpy(points[i].position, particles->items[i].motion.position, sizeof points[i].position);
        points[i].weight = 1;
    }
    cut_box(domain, points, count);
    free(points);

    int *owners = ALLOCATE(job, int, count);
    for (int i = 0; i < count; i++)
        owners[i] = decomposition_owner(domain->decomposition.cuts, job->ranks, &engine->model->box,
                                        particles->items[i].motion.position);
    particles_send(job, particles, owners);
    free(owners);

    domain->counts.owned = checked_count(domain, particles->count);
    domain->backend->load(domain->backend, particles, domain->skin);
    particles_release(particles);
    rebuild_lists(domain, PARTNERS_ANY);
    rebalance(domain);
}

/* The halo travels behind the interior part. */
static void run_sweep(Domain *domain, const Pass *pass, Sweep sweep) {
    Backend *backend = domain->backend;
    Transport *transport = domain->transport;
    const Route *route = pass->reuse ? &(const Route){0} : &domain->halo_route;
    timers_enter(domain->engine.timers, PHASE_HALO);
    Exchange halo = backend->pack_halo(backend, route, sweep);
    engine_count_traffic(&domain->engine, &halo);
    if (route->peer_count > 0)
        transport->start(transport, &halo);
    timers_enter(domain->engine.timers, PHASE_FORCES);
    backend->advance(backend, pass, sweep, PART_INTERIOR);
    if (route->peer_count > 0) {
        timers_enter(domain->engine.timers, PHASE_HALO);
        transport->finish(transport);
        timers_enter(domain->engine.timers, PHASE_FORCES);
    }
    backend->advance(backend, pass, sweep, PART_BOUNDARY);
}

static void launch(Engine *engine, Pass pass) {
    if (engine->model->eam && !pass.reuse)
        run_sweep((Domain *)engine, &pass, SWEEP_DENSITY);
    run_sweep((Domain *)engine, &pass, SWEEP_FORCE);
}

static Backend *backend_of(Engine *engine) {
    return ((Domain *)engine)->backend;
}

static void accept(Engine *engine) {
    backend_of(engine)->accept(backend_of(engine));
}

static bool pass_is_done(Engine *engine) {
    return backend_of(engine)->pass_is_done(backend_of(engine));
}

static Outcome await_outcome(Engine *engine) {
    return backend_of(engine)->await_outcome(backend_of(engine));
}

static void read_totals(Engine *engine, Totals *totals) {
    backend_of(engine)->read_totals(backend_of(engine), totals);
}

static double count_pairs(Engine *engine) {
    Workload load = sample_workload((Domain *)engine, POINTS_PER_CUT);
    free(load.points);
    return load.pairs;
}

static Particles copy_particles(Engine *engine, Particles spare) {
    Particles particles = particles_reuse(engine->job, spare, engine->owned);
    backend_of(engine)->store(backend_of(engine), particles.items);
    return particles;
}

static void destroy(Engine *engine) {
    Domain *domain = (Domain *)engine;
    route_release(&domain->migration_route);
    route_release(&domain->halo_route);
    halo_plan_destroy(&domain->halo_plan);
    decomposition_destroy(&domain->decomposition);
    free(domain);
}

Engine *domain_create(const Job *job, const Model *model, Timers *timers, Backend *backend,
                      Transport *transport, double skin, bool loopback) {
    Domain *domain = ALLOCATE(job, Domain, 1);
    domain->engine = (Engine){.job = job,
                              .model = model,
                              .timers = timers,

                              .start = start,
                              .rebuild = rebuild,
                              .launch = launch,
                              .accept = accept,
                              .pass_is_done = pass_is_done,
                              .await_outcome = await_outcome,
                              .read_totals = read_totals,
                              .count_pairs = count_pairs,
                              .particles = copy_particles,
                              .destroy = destroy};
    domain->backend = backend;
    domain->transport = transport;
    domain->reach = model->cutoff + skin + grid_slack(&model->box, model->cutoff);
    domain->skin = skin;
    domain->loopback = loopback;
    domain->best_imbalance = 1;
    return &domain->engine;
}
