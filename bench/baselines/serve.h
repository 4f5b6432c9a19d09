// What every baseline in C shares: the protocol that bench.Baseline describes.
#ifndef SERVE_H
#define SERVE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A case's name may end in a slash and a parameter, such as "/4KiB" or "/16".
struct benchmark {
    const char *name;
    // Does n operations, and returns the nanoseconds that they took.
    // It is null if this driver cannot do the case.
    int64_t (*run)(long n, size_t parameter);
};

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void die(const char *what, long code) {
    fprintf(stderr, code ? "baseline: %s (%ld)\n" : "baseline: %s\n", what, code);
    exit(1);
}

// Every API here has zero for success.
#define CHECK(call) do { long code = (long)(call); if (code) die(#call, code); } while (0)

// The device that Hoist measures: "cuda:1", or "levelzero:0.1" for a part of one.
struct selection {
    char backend[16];
    int index, part; // part is -1 for the whole device
};

static struct selection selected_device(void) {
    struct selection s = {.part = -1};
    const char *id = getenv("HOIST_DEVICE");
    if (id)
        sscanf(id, "%15[^:]:%d.%d", s.backend, &s.index, &s.part);
    return s;
}

static void verify(uint32_t got, uint32_t want) {
    if (got != want && !getenv("HOIST_BENCH_UNVERIFIED")) {
        fprintf(stderr, "baseline: the work was not done: got %u, want %u\n", got, want);
        exit(1);
    }
}

static char *read_file(const char *path, size_t *size) {
    FILE *f = fopen(path, "rb");
    if (!f)
        die(path, 0);
    fseek(f, 0, SEEK_END);
    *size = (size_t)ftell(f);
    rewind(f);
    char *data = calloc(1, *size + 1);
    CHECK(fread(data, 1, *size, f) != *size);
    fclose(f);
    return data;
}

static const struct benchmark *find(const struct benchmark *cases, const char *name) {
    for (; cases->name; cases++)
        if (!strcmp(cases->name, name))
            return cases;
    return NULL;
}

// Each table ends in an empty entry. The first wins over the second.
static void serve(const struct benchmark *first, const struct benchmark *second) {
    char name[128];
    long n;
    while (scanf("%127s %ld", name, &n) == 2) {
        size_t parameter = 0;
        char *slash = strchr(name, '/'), *unit;
        if (slash) {
            *slash = 0;
            parameter = strtoul(slash + 1, &unit, 10);
            parameter <<= *unit == 'K' ? 10 : *unit == 'M' ? 20 : 0;
        }
        const struct benchmark *c = find(first, name);
        if (!c)
            c = find(second, name);
        if (c && c->run)
            printf("%lld\n", (long long)c->run(n, parameter));
        else
            puts("-");
        fflush(stdout);
    }
}

#endif
