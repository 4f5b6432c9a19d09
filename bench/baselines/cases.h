// The cases that are the same on every API. A baseline defines struct stream, includes this
// file, and then defines the functions that it declares. Those inline, so nothing is added
// to the driver's calls.
#ifndef CASES_H
#define CASES_H

#include <pthread.h>

#include "serve.h"

enum kernel { TICK, TICK4, OFFSET, CHURN, KERNELS };
static const char *const kernel_names[KERNELS] = {"tick", "tick4", "offset", "churn"};

// Every kernel takes a pointer, and then two or three words.
struct arguments {
    void *data;
    uint32_t words[3];
};

static inline uint32_t words_of(enum kernel k) { return k == TICK4 ? 3 : 2; }
static inline uint32_t group_size_of(enum kernel k) { return k == OFFSET || k == CHURN ? 256 : 32; }

// A stream runs its commands in order.
static void open_stream(struct stream *);
static void close_stream(struct stream *);
static void wait_for(struct stream *);
static inline void launch(struct stream *, enum kernel, uint32_t groups, struct arguments);
static void copy_up(struct stream *, void *to, const void *from, size_t);
static void copy_down(struct stream *, void *to, const void *from, size_t);
static void *device_memory(size_t);
static void *pinned_memory(size_t);
static void free_device(void *);
static void free_pinned(void *);
static void enter_thread(void);

enum { LANES = 16 };

// A stream, and a word in which its kernels count.
static struct lane {
    _Alignas(64) struct stream stream;
    void *count;
    uint32_t want;
} lanes[LANES];

static inline void tick(struct lane *l, uint32_t step) {
    launch(&l->stream, TICK, 1, (struct arguments){l->count, {step, 0}});
    l->want += step;
}

static int64_t pipelined(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++)
        tick(lanes, 1);
    wait_for(&lanes->stream);
    return now() - start;
}

static int64_t changing(long n, size_t unused) {
    int64_t start = now();
    for (uint32_t i = 0; i < n; i++) {
        launch(&lanes->stream, TICK4, 1, (struct arguments){lanes[i % 2].count, {i, i + 1, i + 2}});
        lanes[i % 2].want += 3 * i + 3;
    }
    wait_for(&lanes->stream);
    return now() - start;
}

// What a batch is compared with: plain launches, each with other arguments.
static int64_t burst(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++)
        tick(lanes, (uint32_t)i);
    wait_for(&lanes->stream);
    return now() - start;
}

static int64_t submit(long n, size_t unused) {
    int64_t took = 0;
    for (; n > 0; n -= 10) {
        int64_t start = now();
        for (long i = 0; i < n && i < 10; i++)
            tick(lanes, 1);
        took += now() - start;
        wait_for(&lanes->stream);
    }
    return took;
}

static int64_t round_trip(long n, size_t unused) {
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        tick(lanes, 1);
        wait_for(&lanes->stream);
    }
    return now() - start;
}

static long share;

static void *launch_share(void *own) {
    struct lane *l = own;
    enter_thread();
    for (long i = 0; i < share; i++)
        tick(l, 1);
    wait_for(&l->stream);
    return NULL;
}

static int64_t in_threads(long n, size_t count) {
    pthread_t threads[LANES];
    CHECK(count < 1 || count > LANES);
    share = n / (long)count;
    int64_t start = now();
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, launch_share, &lanes[i]));
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL));
    return now() - start;
}

static int64_t allocate(long n, size_t size) {
    int64_t start = now();
    for (long i = 0; i < n; i++)
        free_device(device_memory(size));
    return now() - start;
}

// What copies go between. It is kept from sample to sample, since pinning is slow.
static struct {
    size_t size;
    uint32_t *host, *data;
} room;

static void resize_room(size_t size) {
    if (room.size) {
        free_pinned(room.host);
        free_device(room.data);
    }
    if ((room.size = size)) {
        room.host = pinned_memory(size);
        room.data = device_memory(size);
        memset(room.host, 0, size);
    }
}

// Copies are from and to pinned memory: the most that the link gives.
static int64_t transfer(struct stream *s, long n, size_t size, bool up) {
    static uint32_t mark;
    if (size > room.size)
        resize_room(size);
    size_t last = size / 4 - 1;
    room.host[last] = ++mark;
    if (!up) {
        copy_up(s, room.data + last, room.host + last, 4);
        wait_for(s);
        room.host[last] = 0;
    }
    int64_t start = now();
    for (long i = 0; i < n; i++) {
        if (up)
            copy_up(s, room.data, room.host, size);
        else
            copy_down(s, room.host, room.data, size);
        wait_for(s);
    }
    int64_t took = now() - start;
    if (up) {
        room.host[last] = 0;
        copy_down(s, room.host + last, room.data + last, 4);
        wait_for(s);
    }
    verify(room.host[last], mark);
    return took;
}

static int64_t upload(long n, size_t size) { return transfer(&lanes->stream, n, size, true); }
static int64_t download(long n, size_t size) { return transfer(&lanes->stream, n, size, false); }

// Go's slices are pageable, and so are these.
static uint32_t *pageable(size_t size) {
    uint32_t *p = malloc(size);
    CHECK(!p);
    return memset(p, 1, size);
}

static inline void job(struct stream *s, void *data, const void *in, void *out, size_t size, uint32_t by) {
    uint32_t n = (uint32_t)(size / 4), group = group_size_of(OFFSET);
    copy_up(s, data, in, size);
    launch(s, OFFSET, (n + group - 1) / group, (struct arguments){data, {by, n}});
    copy_down(s, out, data, size);
}

// One job after another: upload from pageable memory, launch, download, wait. A baseline whose
// API has a better way defines SERIAL_JOBS as the name of its own function.
#ifdef SERIAL_JOBS
static int64_t SERIAL_JOBS(long n, size_t size);
#else
#define SERIAL_JOBS serial_jobs
static int64_t serial_jobs(long n, size_t size) {
    uint32_t *in = pageable(size), *out = pageable(size);
    void *data = device_memory(size);
    int64_t start = now();
    for (long i = 1; i <= n; i++) {
        job(&lanes->stream, data, in, out, size, (uint32_t)i);
        wait_for(&lanes->stream);
    }
    int64_t took = now() - start;
    verify(out[size / 4 - 1], in[0] + (uint32_t)n);
    free_device(data);
    free(in);
    free(out);
    return took;
}
#endif

// The tuned loop: jobs take turns on 8 streams, from and to pinned memory, with one wait at the end.
static int64_t tuned_jobs(long n, size_t size) {
    enum { STREAMS = 8 };
    char *data = device_memory(STREAMS * size);
    char *in = pinned_memory(2 * STREAMS * size), *out = in + STREAMS * size;
    memset(in, 0, 2 * STREAMS * size);
    int64_t start = now();
    for (long i = 1; i <= n; i++) {
        size_t at = i % STREAMS * size;
        job(&lanes[i % STREAMS].stream, data + at, in + at, out + at, size, (uint32_t)i);
    }
    for (int i = 0; i < STREAMS; i++)
        wait_for(&lanes[i].stream);
    int64_t took = now() - start;
    verify(*(uint32_t *)(out + n % STREAMS * size), (uint32_t)n);
    free_pinned(in);
    free_device(data);
    return took;
}

static const struct benchmark common_cases[] = {
    {"launch", pipelined},
    {"launch-changing", changing},
    {"submit", submit},
    {"round-trip", round_trip},
    {"goroutines", in_threads},
    {"batch", burst},
    {"alloc", allocate},
    {"upload", upload},
    {"download", download},
    {"job-alone", SERIAL_JOBS},
    {"job-run", SERIAL_JOBS},
    {"job-pipeline", SERIAL_JOBS},
    {"job-flood", tuned_jobs},
    {"job-flood-foreign", tuned_jobs},
    {0},
};

// Serves an API's own cases and the common ones, and then checks that every launch ran.
static void serve_cases(const struct benchmark *own) {
    uint32_t *word = pinned_memory(4);
    *word = 0;
    for (struct lane *l = lanes; l < lanes + LANES; l++) {
        open_stream(&l->stream);
        copy_up(&l->stream, l->count = device_memory(4), word, 4);
        wait_for(&l->stream);
    }
    serve(own, common_cases);
    for (struct lane *l = lanes; l < lanes + LANES; l++) {
        copy_down(&l->stream, word, l->count, 4);
        wait_for(&l->stream);
        verify(*word, l->want);
        close_stream(&l->stream);
        free_device(l->count);
    }
    free_pinned(word);
    resize_room(0);
}

#endif
