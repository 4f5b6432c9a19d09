#include "spirv.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define MAX_BOUND (1u << 22)

enum {
	OP_EXT_INST_IMPORT = 11,
	OP_EXT_INST = 12,
	OP_MEMORY_MODEL = 14,
	OP_ENTRY_POINT = 15,
	OP_EXECUTION_MODE = 16,
	OP_TYPE_BOOL = 20,
	OP_TYPE_INT = 21,
	OP_TYPE_FLOAT = 22,
	OP_TYPE_VECTOR = 23,
	OP_TYPE_ARRAY = 28,
	OP_TYPE_STRUCT = 30,
	OP_TYPE_POINTER = 32,
	OP_CONSTANT = 43,
	OP_SPEC_TRUE = 48,
	OP_SPEC_FALSE = 49,
	OP_SPEC_CONSTANT = 50,
	OP_FUNCTION = 54,
	OP_PARAMETER = 55,
	OP_FUNCTION_END = 56,
	OP_VARIABLE = 59,
	OP_DECORATE = 71,
	OP_GROUP_DECORATE = 74,
};
enum { MODE_LOCAL_SIZE = 17, MODE_SUBGROUP_SIZE = 35 };
enum { STORAGE_INPUT = 1, STORAGE_WORKGROUP = 4, STORAGE_FUNCTION = 7 };
enum { DECORATION_SPEC_ID = 1, DECORATION_PACKED = 10, DECORATION_LINKAGE = 41 };
enum { LINKAGE_IMPORT = 1 };
enum { ADDRESSING_PHYSICAL64 = 2 };
enum { OPENCL_EXP = 19, OPENCL_NATIVE_EXP = 83, OPENCL_NATIVE_EXP10 = 85, OPENCL_PRINTF = 184 };

struct id {
	uint64_t size, alignment;  // of a type
	uint32_t storage, pointee; // of a pointer type
	uint32_t value;            // of a constant
	const char *link_name;
	bool packed, imported;
};

struct parser {
	struct spirv *s;
	struct id *ids;
	uint32_t bound;
	struct spirv_kernel *kernel; // the one whose parameters come next
	bool in_function, bad;
};

static uint32_t opcode(const uint32_t *w) { return w[0] & 0xffff; }
static uint32_t length(const uint32_t *w) { return w[0] >> 16; }
static uint64_t align_up(uint64_t n, uint64_t unit) {
	return unit ? (n + unit - 1) / unit * unit : n;
}

// The accessors note a malformed instruction and return something harmless.
static uint32_t word(struct parser *p, const uint32_t *w, uint32_t i) {
	p->bad |= i >= length(w);
	return i < length(w) ? w[i] : 0;
}

static struct id *id(struct parser *p, const uint32_t *w, uint32_t i) {
	uint32_t n = word(p, w, i);
	p->bad |= n >= p->bound;
	return &p->ids[n < p->bound ? n : 0];
}

static const char *string(struct parser *p, const uint32_t *w, uint32_t i) {
	if (i < length(w) && memchr(w + i, 0, (length(w) - i) * sizeof *w))
		return (const char *)(w + i);
	p->bad = true;
	return "";
}

// grow makes room for one more element after count.
static void *grow(void *array, size_t count, size_t size) {
	if (count & (count - 1))
		return array;
	void *bigger = zalloc((count ? 2 * count : 1) * size);
	if (count)
		memcpy(bigger, array, count * size);
	free(array);
	return bigger;
}

static struct spirv_kernel *kernel_by_id(struct spirv *s, uint32_t n) {
	for (uint32_t i = 0; i < s->nkernels; i++)
		if (s->kernels[i].id == n)
			return &s->kernels[i];
	return NULL;
}

static void add_symbol(struct spirv *s, const struct id *d, bool function) {
	static const char *const builtin[] = {"__spirv_", "__builtin_", "llvm."};
	if (!d->link_name)
		return;
	for (size_t i = 0; i < sizeof builtin / sizeof *builtin; i++)
		if (strstr(d->link_name, builtin[i]))
			return;
	s->symbols = grow(s->symbols, s->nsymbols, sizeof *s->symbols);
	s->symbols[s->nsymbols++] = (struct spirv_symbol){d->link_name, d->imported, function};
}

static void add_param(struct parser *p, const struct id *type) {
	struct spirv_kernel *k = p->kernel;
	struct spirv_param param = {PARAM_VALUE, type->size, k->values_size};
	if (type->pointee && type->storage == STORAGE_FUNCTION)
		param.size = p->ids[type->pointee].size;
	else if (type->pointee)
		param.kind = type->storage == STORAGE_WORKGROUP ? PARAM_LOCAL : PARAM_POINTER;
	p->bad |= param.size > UINT16_MAX;
	k->values_size += align_up(param.size, 8);
	k->params = grow(k->params, k->nparams, sizeof *k->params);
	k->params[k->nparams++] = param;
}

// Types are laid out as in OpenCL C.
static void read_type(struct parser *p, const uint32_t *w) {
	struct id *t = id(p, w, 1);
	switch (opcode(w)) {
	case OP_TYPE_BOOL:
		t->size = t->alignment = 1;
		break;
	case OP_TYPE_INT:
	case OP_TYPE_FLOAT:
		t->size = t->alignment = word(p, w, 2) / 8;
		p->s->fp64 |= opcode(w) == OP_TYPE_FLOAT && t->size == 8;
		break;
	case OP_TYPE_VECTOR:
		t->size = t->alignment = id(p, w, 2)->size * (word(p, w, 3) == 3 ? 4 : word(p, w, 3));
		break;
	case OP_TYPE_ARRAY:
		t->size = id(p, w, 2)->size * id(p, w, 3)->value;
		t->alignment = id(p, w, 2)->alignment;
		break;
	case OP_TYPE_STRUCT:
		t->size = 0;
		t->alignment = 1;
		for (uint32_t i = 2; i < length(w); i++) {
			const struct id *member = id(p, w, i);
			// Only a pointer can be used before it is defined.
			uint64_t size = member->alignment ? member->size : 8;
			uint64_t alignment = t->packed ? 1 : member->alignment ? member->alignment : 8;
			t->size = align_up(t->size, alignment) + size;
			t->alignment = alignment > t->alignment ? alignment : t->alignment;
		}
		t->size = align_up(t->size, t->alignment);
		break;
	case OP_TYPE_POINTER:
		t->size = t->alignment = 8;
		t->storage = word(p, w, 2);
		t->pointee = id(p, w, 3) - p->ids;
		break;
	}
}

static void read_instruction(struct parser *p, const uint32_t *w) {
	struct spirv *s = p->s;
	struct spirv_kernel *k;
	switch (opcode(w)) {
	case OP_EXT_INST:
		s->prints |= word(p, w, 4) == OPENCL_PRINTF;
		break;
	case OP_MEMORY_MODEL:
		s->physical64 = word(p, w, 1) == ADDRESSING_PHYSICAL64;
		break;
	case OP_ENTRY_POINT:
		p->kernel = NULL;
		s->kernels = grow(s->kernels, s->nkernels, sizeof *s->kernels);
		s->kernels[s->nkernels++] =
			(struct spirv_kernel){.name = string(p, w, 3), .id = word(p, w, 2)};
		break;
	case OP_EXECUTION_MODE:
		if (!(k = kernel_by_id(s, word(p, w, 1))))
			break;
		for (int i = 0; i < 3 && word(p, w, 2) == MODE_LOCAL_SIZE; i++)
			k->required[i] = word(p, w, 3 + i);
		if (word(p, w, 2) == MODE_SUBGROUP_SIZE)
			k->subgroup = word(p, w, 3);
		break;
	case OP_DECORATE:
		id(p, w, 1)->packed |= word(p, w, 2) == DECORATION_PACKED;
		if (word(p, w, 2) == DECORATION_LINKAGE) {
			id(p, w, 1)->link_name = string(p, w, 3);
			id(p, w, 1)->imported = w[length(w) - 1] == LINKAGE_IMPORT;
		}
		break;
	case OP_GROUP_DECORATE:
		for (uint32_t i = 2; i < length(w); i++)
			id(p, w, i)->packed |= id(p, w, 1)->packed;
		break;
	case OP_CONSTANT:
	case OP_SPEC_CONSTANT:
		id(p, w, 2)->value = word(p, w, 3);
		break;
	case OP_VARIABLE:
		if (word(p, w, 3) != STORAGE_INPUT && word(p, w, 3) != STORAGE_WORKGROUP)
			add_symbol(s, id(p, w, 2), false);
		break;
	case OP_FUNCTION:
		p->in_function = true;
		p->kernel = kernel_by_id(s, word(p, w, 2));
		add_symbol(s, id(p, w, 2), true);
		break;
	case OP_PARAMETER:
		if (p->kernel)
			add_param(p, id(p, w, 1));
		break;
	case OP_FUNCTION_END:
		p->in_function = false;
		break;
	default:
		if (opcode(w) >= OP_TYPE_BOOL && opcode(w) <= OP_TYPE_POINTER)
			read_type(p, w);
	}
}

const char *spirv_parse(struct spirv *s, const void *bytes, size_t size) {
	*s = (struct spirv){.words = memcpy(zalloc(size), bytes, size), .size = size};
	if (size % 4 || size <= HEADER_WORDS * 4 || s->words[0] != MAGIC)
		return "it has no SPIR-V header";
	if (!s->words[3] || s->words[3] > MAX_BOUND)
		return "its id bound is impossible";
	s->version = (s->words[1] & 0xff0000) | (s->words[1] >> 8 & 0xff);
	struct parser p = {.s = s, .bound = s->words[3], .ids = zalloc(s->words[3] * sizeof *p.ids)};
	const uint32_t *w = s->words + HEADER_WORDS, *end = s->words + size / 4;
	for (; w < end && !p.bad && length(w) && length(w) <= end - w; w += length(w))
		read_instruction(&p, w);
	free(p.ids);
	return p.bad                      ? "an instruction is malformed"
	       : w < end || p.in_function ? "it is cut short"
	                                  : NULL;
}

bool spirv_specialize(struct spirv *s, uint32_t spec_id, const void *value) {
	uint32_t *first = s->words + HEADER_WORDS, *end = s->words + s->size / 4;
	bool found = false;
	for (uint32_t *d = first; d < end; d += length(d)) {
		if (opcode(d) != OP_DECORATE || length(d) != 4 || d[2] != DECORATION_SPEC_ID ||
			d[3] != spec_id)
			continue;
		for (uint32_t *w = d; w < end; w += length(w)) {
			if (opcode(w) < OP_SPEC_TRUE || opcode(w) > OP_SPEC_CONSTANT || length(w) < 3 ||
				w[2] != d[1])
				continue;
			found = true;
			if (opcode(w) != OP_SPEC_CONSTANT) {
				w[0] = length(w) << 16 | (*(const char *)value ? OP_SPEC_TRUE : OP_SPEC_FALSE);
				continue;
			}
			// The application's value is only as wide as the constant's type.
			size_t room = (length(w) - 3) * sizeof *w;
			memset(w + 3, 0, room);
			for (uint32_t *t = first; t < w; t += length(t))
				if ((opcode(t) == OP_TYPE_INT || opcode(t) == OP_TYPE_FLOAT) && t[1] == w[1])
					memcpy(w + 3, value, t[2] / 8 < room ? t[2] / 8 : room);
		}
	}
	return found;
}

void spirv_replace_native_exponentials(struct spirv *s) {
	static const char name[] = "OpenCL.std";
	uint32_t *end = s->words + s->size / 4, opencl = 0;
	for (uint32_t *w = s->words + HEADER_WORDS; w < end; w += length(w)) {
		if (opcode(w) == OP_EXT_INST_IMPORT && length(w) == 5 && !memcmp(w + 2, name, sizeof name))
			opencl = w[1];
		// Both families are numbered in the order exp, exp2, exp10.
		if (opcode(w) == OP_EXT_INST && w[3] == opencl && w[4] >= OPENCL_NATIVE_EXP &&
			w[4] <= OPENCL_NATIVE_EXP10)
			w[4] -= OPENCL_NATIVE_EXP - OPENCL_EXP;
	}
}

void spirv_free(struct spirv *s) {
	for (uint32_t i = 0; i < s->nkernels; i++)
		free(s->kernels[i].params);
	free(s->kernels);
	free(s->symbols);
	free(s->words);
}
