// Modules: building, the native format, symbols and linking.
#include "driver.h"

// A native binary is this header, the build flags with their NUL, and the specialized SPIR-V.
struct native_header {
	char magic[8];
	uint64_t checksum; // of all that follows it
	uint64_t device_id;
};

static const char native_magic[8] = "ZETESTNB";

static uint64_t native_checksum(const uint8_t *binary, size_t size) {
	uint64_t hash = 0xcbf29ce484222325; // FNV-1a
	for (size_t i = offsetof(struct native_header, device_id); i < size; i++)
		hash = (hash ^ binary[i]) * 0x100000001b3;
	return hash;
}

static bool has_flag(const char *flags, const char *flag) {
	size_t n = strlen(flag);
	for (const char *at = flags; (at = strstr(at, flag)); at += n)
		if ((at == flags || at[-1] == ' ') && (!at[n] || at[n] == ' '))
			return true;
	return false;
}

static void set_flags(struct module *m, const char *flags) {
	log_printf(&m->flags, "%s", flags);
	m->large_buffers = has_flag(flags, "-ze-opt-greater-than-4GB-buffer-required");
	m->global_addresses =
		has_flag(flags, "-ze-take-global-address") || has_flag(flags, "-cl-take-global-address");
	m->library = has_flag(flags, "-library-compilation");
}

static ze_result_t read_native(struct module *m, const uint8_t *binary, size_t size, char **log) {
	struct native_header header = {0};
	memcpy(&header, binary, MIN(size, sizeof header));
	const char *flags = (const char *)binary + sizeof header, *end = (const char *)binary + size,
			   *nul;
	if (size <= sizeof header || memcmp(header.magic, native_magic, sizeof native_magic) ||
		header.checksum != native_checksum(binary, size) ||
		header.device_id != m->o.device->chip->device_id || !(nul = memchr(flags, 0, end - flags)) ||
		spirv_parse(&m->spirv, nul + 1, end - nul - 1)) {
		log_printf(log, "error: not an intact native binary for this device\n");
		return ERR(INVALID_NATIVE_BINARY);
	}
	set_flags(m, flags);
	return OK;
}

static ze_result_t read_spirv(struct module *m, const ze_module_desc_t *desc, char **log) {
	set_flags(m, desc->pBuildFlags ? desc->pBuildFlags : "");
	const char *fault = spirv_parse(&m->spirv, desc->pInputModule, desc->inputSize);
	if (fault)
		log_printf(log, "error: invalid SPIR-V: %s\n", fault);
	REQUIRE(!fault, MODULE_BUILD_FAILURE, "invalid SPIR-V, on which Intel's compiler may exit: %s",
		fault);
	// Without AVX-512, the CPU runtime's native_exp2(0) is not 1. On Intel's GPUs that function is exp2 itself.
	spirv_replace_native_exponentials(&m->spirv);
	if (m->spirv.version > spirv_version())
		log_printf(log, "error: SPIR-V 1.%u is newer than the device's 1.%u\n",
			ZE_MINOR_VERSION(m->spirv.version), ZE_MINOR_VERSION(spirv_version()));
	// The CPU runtime ends the process on a 32-bit module.
	if (!m->spirv.physical64)
		log_printf(log, "error: the addressing model is not Physical64\n");
	if (m->spirv.fp64 && !m->o.device->chip->fp64)
		log_printf(log, "error: the module uses double, which this device does not support\n");
	const ze_module_constants_t *constants = desc->pConstants;
	for (uint32_t i = 0; constants && i < constants->numConstants; i++) {
		REQUIRE(
			constants->pConstantIds && constants->pConstantValues && constants->pConstantValues[i],
			INVALID_NULL_POINTER, "specialization constant %u has no id or value", i);
		if (!spirv_specialize(&m->spirv, constants->pConstantIds[i], constants->pConstantValues[i]))
			log_printf(
				log, "error: no specialization constant has id %u\n", constants->pConstantIds[i]);
	}
	return *log ? ERR(MODULE_BUILD_FAILURE) : OK;
}

// A mangled import may be one of OpenCL C's built-ins, which only a build can tell.
static bool may_be_builtin(const char *name) {
	return !strncmp(name, "_Z", 2) || !strcmp(name, "printf");
}

static uint32_t count_imports(const struct module *m, bool with_builtins) {
	uint32_t n = 0;
	for (const struct spirv_symbol *s = m->spirv.symbols; s < m->spirv.symbols + m->spirv.nsymbols;
		s++)
		n += s->imported && (with_builtins || !may_be_builtin(s->name));
	return n;
}

static int find_export(const struct module *m, const char *name, bool function) {
	for (uint32_t i = 0; i < m->spirv.nsymbols; i++) {
		const struct spirv_symbol *s = &m->spirv.symbols[i];
		if (!s->imported && s->function == function && !strcmp(s->name, name))
			return i;
	}
	return -1;
}

static void hold(struct module **modules, size_t count, int change) {
	for (size_t i = 0; i < count; i++)
		modules[i]->o.uses += change;
}

// build compiles modules[0], linked with the others. Other calls go on meanwhile, so the result
// is gathered in a copy.
static bool build(struct module **modules, size_t count, char **log) {
	struct module *m = modules[0], built = *m;
	hold(modules, count, 1);
	pthread_mutex_unlock(&driver_lock);
	bool ok = opencl_build(&built, modules + 1, count - 1, log);
	pthread_mutex_lock(&driver_lock);
	hold(modules, count, -1);
	m->program = built.program;
	m->kernels = built.kernels;
	m->local_sizes = built.local_sizes;
	return ok;
}

static void module_free(struct module *m) {
	struct module gone = *m;
	for (uint32_t i = 0; m->globals && i < m->spirv.nsymbols; i++)
		if (m->globals[i])
			memory_remove(m->globals[i]);
	object_free(&m->o);
	pthread_mutex_unlock(&driver_lock);
	if (gone.program)
		opencl_release(&gone);
	spirv_free(&gone.spirv);
	free(gone.globals);
	free(gone.flags);
	pthread_mutex_lock(&driver_lock);
}

static ze_result_t load(struct module *m, const ze_module_desc_t *desc, char **log) {
	if (desc->format == ZE_MODULE_FORMAT_NATIVE)
		TRY(read_native(m, desc->pInputModule, desc->inputSize, log));
	else
		TRY(read_spirv(m, desc, log));
	m->globals = zalloc(m->spirv.nsymbols * sizeof *m->globals);
	if (count_imports(m, false) || build(&m, 1, log) || count_imports(m, true))
		return OK;
	return ERR(MODULE_BUILD_FAILURE);
}

ze_result_t zeModuleCreate(ze_context_handle_t hcontext, ze_device_handle_t hdevice,
	const ze_module_desc_t *desc, ze_module_handle_t *out, ze_module_build_log_handle_t *out_log) {
	ENTER(FALLIBLE, hdevice);
	GET(object, context, hcontext, CONTEXT);
	GET(device, device, hdevice, DEVICE);
	CHECK_STRUCT(desc, MODULE_DESC);
	NOT_NULL(out);
	NOT_NULL(desc->pInputModule);
	REQUIRE(desc->inputSize, INVALID_SIZE, "the module is empty");
	REQUIRE(desc->format <= ZE_MODULE_FORMAT_NATIVE, INVALID_ENUMERATION, "unknown format");
	ALIVE(device);
	note_build_flags(desc->pBuildFlags ? desc->pBuildFlags : "");
	struct module *m = object_new(MODULE, sizeof *m, context, device);
	char *log = NULL;
	ze_result_t result = load(m, desc, &log);
	log_hand_over(log, out_log);
	if (result == OK)
		*out = m->o.handle;
	else
		module_free(m);
	return result;
}

ze_result_t zeModuleDestroy(ze_module_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(module, m, h, MODULE);
	TRY(check_unused(&m->o));
	for (uint32_t i = 0; i < m->spirv.nsymbols; i++)
		REQUIRE(!m->globals[i] || !m->globals[i]->o.uses, HANDLE_OBJECT_IN_USE,
			"the module's global %s is in use", m->spirv.symbols[i].name);
	module_free(m);
	return OK;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t h, size_t *size, uint8_t *out) {
	ENTER(FALLIBLE, h);
	GET(module, m, h, MODULE);
	NOT_NULL(size);
	struct native_header header = {.device_id = m->o.device->chip->device_id};
	size_t flags = strlen(m->flags) + 1, needed = sizeof header + flags + m->spirv.size;
	if (out) {
		REQUIRE(
			*size >= needed, INVALID_SIZE, "the binary needs %zu bytes, not %zu", needed, *size);
		memcpy(header.magic, native_magic, sizeof native_magic);
		memcpy(out, &header, sizeof header);
		memcpy(out + sizeof header, m->flags, flags);
		memcpy(out + sizeof header + flags, m->spirv.words, m->spirv.size);
		header.checksum = native_checksum(out, needed);
		memcpy(out, &header, sizeof header);
	}
	*size = needed;
	return OK;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t h, uint32_t *count, const char **names) {
	ENTER(NAMED_ONLY, h);
	GET(module, m, h, MODULE);
	NOT_NULL(count);
	for (uint32_t i = 0; names && i < MIN(*count, m->spirv.nkernels); i++)
		names[i] = m->spirv.kernels[i].name;
	if (!*count || *count > m->spirv.nkernels)
		*count = m->spirv.nkernels;
	return OK;
}

ze_result_t zeModuleGetProperties(ze_module_handle_t h, ze_module_properties_t *p) {
	ENTER(NAMED_ONLY, h);
	GET(module, m, h, MODULE);
	CHECK_STRUCT(p, MODULE_PROPERTIES);
	p->flags = m->program ? 0 : ZE_MODULE_PROPERTY_FLAG_IMPORTS;
	return OK;
}

ze_result_t zeModuleGetGlobalPointer(
	ze_module_handle_t h, const char *name, size_t *size, void **address) {
	ENTER(FALLIBLE, h);
	GET(module, m, h, MODULE);
	NOT_NULL(name);
	ALIVE(m->o.device);
	if (!m->global_addresses)
		return ERR(UNSUPPORTED_FEATURE);
	if (!m->program)
		return ERR(INVALID_MODULE_UNLINKED);
	int i = find_export(m, name, false);
	if (i < 0)
		return ERR(INVALID_GLOBAL_NAME);
	if (!m->globals[i]) {
		size_t bytes = 0;
		void *found = opencl_global(m, name, &bytes);
		if (!found || !bytes)
			return ERR(INVALID_GLOBAL_NAME);
		m->globals[i] = memory_add_global(m, found, bytes);
	}
	if (size)
		*size = m->globals[i]->size;
	if (address)
		*address = m->globals[i]->base;
	return OK;
}

// The pointer identifies the function but cannot be called.
ze_result_t zeModuleGetFunctionPointer(ze_module_handle_t h, const char *name, void **address) {
	ENTER(FALLIBLE, h);
	GET(module, m, h, MODULE);
	NOT_NULL(name);
	NOT_NULL(address);
	ALIVE(m->o.device);
	int i = m->library ? find_export(m, name, true) : -1;
	if (i < 0)
		return ERR(INVALID_FUNCTION_NAME);
	*address = &m->spirv.symbols[i];
	return OK;
}

// gather adds to needed, which starts with one module, the modules that it draws on, directly or
// not. It returns their number, or 0 if an import is unresolved.
static size_t gather(struct module **needed, struct module **all, size_t nall, char **log) {
	size_t count = 1;
	bool resolved = true;
	for (size_t n = 0; n < count; n++) {
		const struct spirv *spirv = &needed[n]->spirv;
		for (const struct spirv_symbol *s = spirv->symbols; s < spirv->symbols + spirv->nsymbols;
			s++) {
			if (!s->imported)
				continue;
			struct module *owner = NULL;
			for (size_t i = 0; i < nall; i++)
				if (find_export(all[i], s->name, s->function) >= 0 && (!owner || !owner->library))
					owner = all[i];
			if (!owner && may_be_builtin(s->name))
				continue;
			// Intel's compiler drops functions that no kernel calls, except from a library.
			if (!owner || (s->function && !owner->library)) {
				log_printf(log, "error: unresolved import %s%s\n", s->name,
					owner ? ": its module was built without -library-compilation" : "");
				resolved = false;
				continue;
			}
			size_t i = 0;
			while (i < count && needed[i] != owner)
				i++;
			if (i == count)
				needed[count++] = owner;
		}
	}
	return resolved ? count : 0;
}

ze_result_t zeModuleDynamicLink(
	uint32_t count, ze_module_handle_t *handles, ze_module_build_log_handle_t *out_log) {
	ENTER(FALLIBLE, count && handles ? handles[0] : NULL);
	REQUIRE(count && handles, INVALID_NULL_POINTER, "there are no modules");
	struct module *all[count], *needed[count];
	for (uint32_t i = 0; i < count; i++) {
		GET(module, m, handles[i], MODULE);
		all[i] = m;
		REQUIRE(m->o.context == all[0]->o.context && m->o.device == all[0]->o.device,
			INVALID_ARGUMENT, "the modules are of different contexts or devices");
		REQUIRE(
			m->program || !m->o.uses, HANDLE_OBJECT_IN_USE, "two threads are linking one module");
	}
	ALIVE(all[0]->o.device);
	char *log = NULL;
	bool linked = true;
	hold(all, count, 1);
	for (uint32_t i = 0; i < count; i++) {
		if (all[i]->program)
			continue;
		needed[0] = all[i];
		size_t n = gather(needed, all, count, &log);
		linked &= n && build(needed, n, &log);
	}
	hold(all, count, -1);
	log_hand_over(log, out_log);
	return linked ? OK : ERR(MODULE_LINK_FAILURE);
}
