// What every baseline in C shares: the protocol that bench.Baseline describes.
#ifndef SERVE_H
#define SERVE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A case's name may end in a slash and a parameter, such as "/4KiB" or "/16".
struct benchmark {
    const char *name;
    // Does n operations, and returns the nanoseconds that they took.
    int64_t (*run)(long n, size_t parameter);
};

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void die(const char *what, long code) {
    fprintf(stderr, "baseline: %s (%ld)\n", what, code);
    exit(1);
}

// Every API here has zero for success.
#define CHECK(call) do { long code = (long)(call); if (code) die(#call, code); } while (0)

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

static void serve(const struct benchmark *cases) {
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
        const struct benchmark *c = cases;
        while (c->name && strcmp(c->name, name))
            c++;
        if (c->name)
            printf("%lld\n", (long long)c->run(n, parameter));
        else
            puts("-");
        fflush(stdout);
    }
}

#endif
