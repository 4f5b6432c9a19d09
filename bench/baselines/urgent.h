// The case job-urgent, for an API whose streams have priorities. A baseline includes this file
// after cases.h, defines the functions that it declares, and calls close_urgent as it ends.
#ifndef URGENT_H
#define URGENT_H

#include <stdatomic.h>

#include "cases.h"

enum {
    // With as many busy streams as a GPU has hardware queues, a priority would be of no use.
    FLOOD_STREAMS = 4,
    FLOOD_DEPTH = 32,
    // The rest are as in ../urgent.go.
    FLOOD_STEADY_AFTER = 64,
    FLOOD_KERNEL_NS = 500000,
    FLOOD_GROUPS_PER_UNIT = 32,
    MAX_FLOOD_ROUNDS = 1 << 16,
    URGENT_PAUSE_NS = 1000000,
};

static void open_urgent_stream(struct stream *);
static uint32_t compute_units(void);

// The flood has FLOOD_DEPTH events. Each is waited for before it is recorded again.
static void open_flood_events(void);
static void close_flood_events(void);
static void record_flood_event(struct stream *, int index);
static void wait_for_flood_event(int index);

// The flood runs on the first lanes, and counts in their words.
static struct {
    uint32_t groups; // zero until the case's first run
    uint32_t rounds, mark;
    atomic_bool steady, stop;
} flood;

static struct stream urgent_stream;

// The mark is the number that churn's last item ends on.
static void set_flood_rounds(uint32_t rounds) {
    uint32_t x = flood.groups * group_size_of(CHURN);
    for (uint32_t i = 0; i < rounds; i++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    }
    flood.rounds = rounds;
    flood.mark = x;
}

static void churn(struct lane *l) {
    launch(&l->stream, CHURN, flood.groups, (struct arguments){l->count, {flood.rounds, flood.mark}});
    l->want++;
}

// Returns the time of one launch in the quickest of a few bursts, since the others may have been interrupted.
static double flood_kernel_time(void) {
    enum { BURSTS = 3, LAUNCHES = 4 };
    int64_t quickest = INT64_MAX;
    for (int burst = 0; burst < BURSTS; burst++) {
        int64_t start = now();
        for (int i = 0; i < LAUNCHES; i++)
            churn(lanes);
        wait_for(&lanes->stream);
        int64_t took = now() - start;
        if (took < quickest)
            quickest = took;
    }
    return (double)quickest / LAUNCHES;
}

// Finds the rounds that take FLOOD_KERNEL_NS. It goes in steps, because a short launch is mostly overhead.
static void size_flood(void) {
    flood.groups = FLOOD_GROUPS_PER_UNIT * compute_units();
    set_flood_rounds(1);
    for (int step = 0; step < 6; step++) {
        double rounds = (double)flood.rounds * FLOOD_KERNEL_NS / flood_kernel_time();
        set_flood_rounds(rounds < 1 ? 1 : rounds > MAX_FLOOD_ROUNDS ? MAX_FLOOD_ROUNDS : (uint32_t)rounds);
    }
}

static void add_to_flood(int index) {
    struct lane *l = &lanes[index % FLOOD_STREAMS];
    churn(l);
    record_flood_event(&l->stream, index);
}

// Replaces each kernel that finishes until it is told to stop, and returns with the flood's streams idle.
static void *keep_flooding(void *unused) {
    enter_thread();
    for (int i = 0; i < FLOOD_DEPTH; i++)
        add_to_flood(i);
    for (long finished = 0; !atomic_load(&flood.stop); finished++) {
        int oldest = (int)(finished % FLOOD_DEPTH);
        wait_for_flood_event(oldest);
        add_to_flood(oldest);
        if (finished == FLOOD_STEADY_AFTER)
            atomic_store(&flood.steady, true);
    }
    for (int i = 0; i < FLOOD_STREAMS; i++)
        wait_for(&lanes[i].stream);
    return NULL;
}

static void pause_briefly(void) { nanosleep(&(struct timespec){.tv_nsec = URGENT_PAUSE_NS}, NULL); }

// Only the small launches and their waits count. The flood ends before the answer, because Hoist's turn is next.
static int64_t urgent_launches(long n, size_t unused) {
    if (!flood.groups) {
        open_urgent_stream(&urgent_stream);
        size_flood();
    }
    open_flood_events();
    atomic_store(&flood.steady, false);
    atomic_store(&flood.stop, false);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_flooding, NULL));
    while (!atomic_load(&flood.steady))
        pause_briefly();

    // The urgent kernels count in the word of a lane that the flood leaves idle.
    struct lane *idle = &lanes[FLOOD_STREAMS];
    int64_t took = 0;
    for (long i = 0; i < n; i++) {
        pause_briefly();
        int64_t start = now();
        launch(&urgent_stream, TICK, 1, (struct arguments){idle->count, {1, 0}});
        wait_for(&urgent_stream);
        took += now() - start;
        idle->want++;
    }

    atomic_store(&flood.stop, true);
    CHECK(pthread_join(thread, NULL));
    close_flood_events();
    return took;
}

static void close_urgent(void) {
    if (flood.groups)
        close_stream(&urgent_stream);
}

#endif
