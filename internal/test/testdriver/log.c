// Build and link logs.
#include "driver.h"

#include <stdarg.h>

struct log {
	struct object o;
	char *text;
};

// log_printf appends to *text, which starts out null.
void log_printf(char **text, const char *format, ...) {
	char *more, *joined;
	va_list args;
	va_start(args, format);
	if (vasprintf(&more, format, args) < 0 ||
		asprintf(&joined, "%s%s", *text ? *text : "", more) < 0)
		fatal("out of memory");
	va_end(args);
	free(more);
	free(*text);
	*text = joined;
}

void log_hand_over(char *text, ze_module_build_log_handle_t *out) {
	if (!out) {
		free(text);
		return;
	}
	struct log *log = object_new(LOG, sizeof *log, NULL, NULL);
	log->text = text ? text : zalloc(1);
	*out = log->o.handle;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t h, size_t *size, char *out) {
	ENTER(NAMED_ONLY, h);
	GET(log, log, h, LOG);
	NOT_NULL(size);
	size_t needed = strlen(log->text) + 1;
	if (out) {
		REQUIRE(*size >= needed, INVALID_SIZE, "the log needs %zu bytes, not %zu", needed, *size);
		memcpy(out, log->text, needed);
	}
	*size = needed;
	return OK;
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(log, log, h, LOG);
	free(log->text);
	object_free(&log->o);
	return OK;
}
