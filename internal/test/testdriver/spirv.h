// What the driver needs to know about a SPIR-V module. The CPU runtime tells nothing of arguments.
#ifndef ZETEST_SPIRV_H
#define ZETEST_SPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum param_kind { PARAM_VALUE, PARAM_POINTER, PARAM_LOCAL };

struct spirv_param {
	enum param_kind kind;
	size_t size, offset; // in a block of values; local memory's value is its size
};

struct spirv_kernel {
	const char *name;
	uint32_t id, nparams, required[3], subgroup;
	struct spirv_param *params;
	size_t values_size;
};

// A function or variable that the module imports or exports. Built-ins are left out.
struct spirv_symbol {
	const char *name;
	bool imported, function;
};

// Names point into words.
struct spirv {
	uint32_t *words;
	size_t size;
	uint32_t version; // major in the upper half, as in Level Zero
	bool fp64, physical64, prints;
	uint32_t nkernels, nsymbols;
	struct spirv_kernel *kernels;
	struct spirv_symbol *symbols;
};

// spirv_parse copies and reads a module. It returns what is wrong with it, or null.
const char *spirv_parse(struct spirv *s, const void *bytes, size_t size);

// spirv_specialize overwrites a constant's default, and tells whether the constant exists.
bool spirv_specialize(struct spirv *s, uint32_t spec_id, const void *value);

// spirv_replace_native_exponentials makes a well-formed module call exp, exp2 and exp10 in the place of
// their native_ forms.
void spirv_replace_native_exponentials(struct spirv *s);

void spirv_free(struct spirv *s);

// Zeroed memory; it never fails.
void *zalloc(size_t size);

#endif
