// The folder in ZETEST_BUILT, which keeps what the CPU runtime has built for later processes.
// It is below the driver's checks and its native format, so a caller sees only a quicker build.
#include "driver.h"

#include <sys/stat.h>
#include <unistd.h>

// add continues an FNV-1a hash.
static uint64_t add(uint64_t hash, const void *data, size_t size) {
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
	return hash;
}

char *built_path(const struct spirv *spirv) {
	const char *folder = getenv("ZETEST_BUILT");
	if (!folder || !*folder)
		return NULL;
	const uint64_t empty = 0xcbf29ce484222325;
	// The runtime's settings change its code. They are summed, because their order does not.
	uint64_t settings = 0;
	for (char **entry = environ; *entry; entry++)
		if (!strncmp(*entry, "CL_CONFIG_", strlen("CL_CONFIG_")))
			settings += add(empty, *entry, strlen(*entry));
	char *path = NULL;
	log_printf(&path, "%s/%016" PRIx64 "-%zu-%016" PRIx64, folder,
		add(empty, spirv->words, spirv->size), spirv->size, settings);
	return path;
}

void *built_read(const char *path, size_t *size) {
	FILE *file = fopen(path, "rbe");
	if (!file)
		return NULL;
	struct stat status;
	*size = fstat(fileno(file), &status) ? 0 : status.st_size;
	void *binary = zalloc(*size + 1);
	bool whole = fread(binary, *size, 1, file) == 1;
	fclose(file);
	if (whole)
		return binary;
	free(binary);
	return NULL;
}

// The file gets its name only when it is whole, since other processes may be looking for it.
// A failure costs only another build, so it is not reported.
void built_write(const char *path, const void *binary, size_t size) {
	char *temporary = NULL;
	log_printf(&temporary, "%s.%d", path, getpid());
	FILE *file = fopen(temporary, "wbe");
	if (file) {
		bool written = fwrite(binary, size, 1, file) == 1;
		bool closed = !fclose(file);
		if (!written || !closed || rename(temporary, path))
			unlink(temporary);
	}
	free(temporary);
}
