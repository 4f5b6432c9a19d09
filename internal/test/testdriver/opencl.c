// The OpenCL CPU runtime, which compiles and runs the kernels. It starts at the first build.
#include "driver.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

// Up to this many work-items run on the engine's own thread, which is faster than waking the
// runtime's. The runtime allows that on out-of-order queues alone.
#define SMALL_LAUNCH 1024
static const cl_queue_properties on_caller[] = {CL_QUEUE_PROPERTIES,
	CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};

static cl_device_id device;
static cl_context context;
static cl_int (*set_pointer)(cl_kernel, cl_uint, const void *);
static cl_int (*get_global)(cl_device_id, cl_program, const char *, size_t *, void **);

struct job {
	struct module *module, **libraries;
	size_t count;
	char **log;
};

// The runtime's compiler replaces signal handlers and its thread's signal stack, and Go survives
// neither. So it gets a thread of its own, and the handlers are put back afterwards.
static pthread_mutex_t compiler_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction handlers[32];

static void restore_handlers(void) {
	for (int i = 1; i < (int)COUNT(handlers); i++) {
		struct sigaction now;
		if (!sigaction(i, NULL, &now) && now.sa_handler != handlers[i].sa_handler)
			sigaction(i, &handlers[i], NULL);
	}
}

// Until the handlers are back, a nil dereference in any goroutine would be fatal. So where the
// kernel allows, the compiler's thread gives up changing them: such a call succeeds and does
// nothing.
static void freeze_handlers(void) {
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigaction, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules});
}

static void isolated(void *(*run)(void *), struct job *job) {
	pthread_mutex_lock(&compiler_lock);
	for (int i = 1; i < (int)COUNT(handlers); i++)
		sigaction(i, NULL, &handlers[i]);
	pthread_join(start_thread(run, job), NULL);
	restore_handlers();
	pthread_mutex_unlock(&compiler_lock);
}

static void start(void) {
	cl_platform_id platform;
	cl_int error;
	if ((error = clGetPlatformIDs(1, &platform, NULL)) ||
		(error = clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL)) ||
		!(context = clCreateContext(NULL, 1, &device, NULL, NULL, &error)))
		fatal("no OpenCL CPU runtime (error %d); use scripts/with-driver", error);
	set_pointer =
		clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgMemPointerINTEL");
	get_global =
		clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceGlobalVariablePointerINTEL");
	if (!set_pointer || !get_global)
		fatal("the OpenCL runtime is not Intel's; use scripts/with-driver");
}

static void note_failure(cl_program program, cl_int error, char **log) {
	size_t size = 0;
	if (program && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)) {
		char *text = zalloc(size + 1);
		clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
		log_printf(log, "%s\n", text);
		free(text);
	}
	log_printf(log, "error: the build failed with OpenCL error %d\n", error);
}

static cl_program compile(const struct module *m, bool whole, char **log) {
	cl_int error;
	cl_program program = clCreateProgramWithIL(context, m->spirv.words, m->spirv.size, &error);
	if (program)
		error = whole ? clBuildProgram(program, 1, &device, "", NULL, NULL)
		              : clCompileProgram(program, 1, &device, "", 0, NULL, NULL, NULL, NULL);
	if (!error)
		return program;
	note_failure(program, error, log);
	if (program)
		clReleaseProgram(program);
	return NULL;
}

static cl_program load_built(const char *path) {
	size_t size;
	unsigned char *binary = built_read(path, &size);
	if (!binary)
		return NULL;
	cl_program program = clCreateProgramWithBinary(
		context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
	free(binary);
	if (program && clBuildProgram(program, 1, &device, "", NULL, NULL)) {
		clReleaseProgram(program);
		return NULL;
	}
	return program;
}

static void keep_built(const char *path, cl_program program) {
	size_t size;
	if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL))
		return;
	void *binary = zalloc(size);
	if (!clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
		built_write(path, binary, size);
	free(binary);
}

// compile_once takes the program from an earlier build of the same module, if there was one.
static cl_program compile_once(const struct module *m, char **log) {
	char *path = built_path(&m->spirv);
	if (!path)
		return compile(m, true, log);
	cl_program program = load_built(path);
	if (!program) {
		program = compile(m, true, log);
		if (program)
			keep_built(path, program);
	}
	free(path);
	return program;
}

static cl_program compile_and_link(const struct job *job) {
	cl_program parts[job->count + 1], program = NULL;
	size_t n = 0;
	while (n <= job->count &&
		   (parts[n] = compile(n ? job->libraries[n - 1] : job->module, false, job->log)))
		n++;
	if (n > job->count) {
		cl_int error;
		program = clLinkProgram(context, 1, &device, "", n, parts, NULL, NULL, &error);
		if (error) {
			note_failure(program, error, job->log);
			if (program)
				clReleaseProgram(program);
			program = NULL;
		}
	}
	while (n)
		clReleaseProgram(parts[--n]);
	return program;
}

static void *release(void *argument) {
	struct module *m = ((struct job *)argument)->module;
	for (uint32_t i = 0; i < m->spirv.nkernels && m->kernels[i]; i++)
		clReleaseKernel(m->kernels[i]);
	clReleaseProgram(m->program);
	free(m->kernels);
	free(m->local_sizes);
	m->program = m->kernels = NULL;
	m->local_sizes = NULL;
	return NULL;
}

static void *build(void *argument) {
	struct job *job = argument;
	struct module *m = job->module;
	freeze_handlers();
	if (!context)
		start();
	m->program = job->count ? compile_and_link(job) : compile_once(m, job->log);
	if (!m->program)
		return NULL;
	m->kernels = zalloc(m->spirv.nkernels * sizeof *m->kernels);
	m->local_sizes = zalloc(m->spirv.nkernels * sizeof *m->local_sizes);
	for (uint32_t i = 0; i < m->spirv.nkernels; i++) {
		cl_int error;
		cl_ulong local = 0;
		if (!(m->kernels[i] = clCreateKernel(m->program, m->spirv.kernels[i].name, &error))) {
			log_printf(
				job->log, "error: kernel %s: OpenCL error %d\n", m->spirv.kernels[i].name, error);
			return release(job);
		}
		clGetKernelWorkGroupInfo(
			m->kernels[i], device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
		m->local_sizes[i] = local;
	}
	return NULL;
}

bool opencl_build(struct module *m, struct module **libraries, size_t count, char **log) {
	// This comes before any build, whose end would put back the handler that it found.
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, skip_failed_divisions);
	isolated(build, &(struct job){m, libraries, count, log});
	return m->program;
}

void opencl_release(struct module *m) { isolated(release, &(struct job){.module = m}); }

void *opencl_global(struct module *m, const char *name, size_t *size) {
	void *address;
	return get_global(device, m->program, name, size, &address) ? NULL : address;
}

// A module's kernels run on one engine alone, so setting their arguments needs no lock.
int opencl_launch(void *queues[2], struct command *c) {
	const struct spirv_kernel *info = c->kernel->info;
	cl_kernel kernel = c->kernel->module->kernels[c->kernel->index];
	cl_int error = 0;
	for (uint32_t i = 0; i < info->nparams && !error; i++) {
		const struct spirv_param *p = &info->params[i];
		const void *value = command_data(c) + p->offset;
		if (p->kind == PARAM_POINTER)
			error = set_pointer(kernel, i, *(void *const *)value);
		else if (p->kind == PARAM_LOCAL)
			error = clSetKernelArg(kernel, i, *(const size_t *)value, NULL);
		else
			error = clSetKernelArg(kernel, i, p->size, value);
	}
	size_t global[3], local[3];
	cl_uint dimensions = 1;
	for (cl_uint i = 0; i < 3; i++) {
		local[i] = c->group[i];
		global[i] = local[i] * c->groups[i];
		dimensions = global[i] > 1 ? i + 1 : dimensions;
	}
	bool small = (double)global[0] * global[1] * global[2] <= SMALL_LAUNCH;
	void **queue = &queues[small];
	if (!error && !*queue)
		*queue =
			clCreateCommandQueueWithProperties(context, device, small ? on_caller : NULL, &error);
	if (!error)
		error =
			clEnqueueNDRangeKernel(*queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL);
	if (!error)
		error = clFinish(*queue);
	// From 1.6 on, output waits for zeCommandListHostSynchronize.
	if (config.api < API(6))
		fflush(stdout);
	return error;
}
