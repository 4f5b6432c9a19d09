// Event pools, and events as the host sees them. command.c has the device's side.
#include "driver.h"

void mark_release(struct mark *mark) {
	if (mark && !--mark->refs)
		free(mark);
}

ze_result_t zeEventPoolCreate(ze_context_handle_t hcontext, const ze_event_pool_desc_t *desc,
	uint32_t ndevices, ze_device_handle_t *devices, ze_event_pool_handle_t *out) {
	ENTER(FALLIBLE, ndevices == 1 && devices ? devices[0] : NULL);
	GET(object, context, hcontext, CONTEXT);
	const struct word_desc *counter;
	TRY(check_struct(
		desc, STYPE(EVENT_POOL_DESC), config.api >= API(8) ? STYPE_COUNTER_POOL : 0, &counter));
	NOT_NULL(out);
	REQUIRE(desc->count, INVALID_SIZE, "the pool has no events");
	REQUIRE(devices || !ndevices, INVALID_SIZE, "devices is null");
	if (desc->flags & ~(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP))
		return ERR(UNSUPPORTED_FEATURE);
	struct device *only = NULL;
	for (uint32_t i = 0; i < ndevices; i++) {
		GET(device, device, devices[i], DEVICE);
		only = ndevices == 1 ? device : NULL;
	}
	ALIVE(only);
	struct pool *pool = object_new(POOL, sizeof *pool, context, only);
	pool->flags = desc->flags;
	pool->count = desc->count;
	pool->taken = zalloc(desc->count);
	if (counter)
		pool->counter = counter->value ? counter->value : COUNTER_IMMEDIATE;
	*out = pool->o.handle;
	return OK;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t h) {
	CLAIM(h);
	ENTER(NAMED_ONLY, h);
	GET(pool, pool, h, POOL);
	ALONE(h, "event pool");
	TRY(check_unused(&pool->o));
	free(pool->taken);
	object_free(&pool->o);
	return OK;
}

ze_result_t zeEventCreate(
	ze_event_pool_handle_t h, const ze_event_desc_t *desc, ze_event_handle_t *out) {
	CLAIM(h);
	ENTER(FALLIBLE, h);
	GET(pool, pool, h, POOL);
	ALONE(h, "event pool");
	CHECK_STRUCT(desc, EVENT_DESC);
	NOT_NULL(out);
	REQUIRE(desc->signal <= 7 && desc->wait <= 7, INVALID_ENUMERATION, "unknown scope flags");
	REQUIRE(desc->index < pool->count, INVALID_ARGUMENT, "index %u is outside a pool of %u",
		desc->index, pool->count);
	REQUIRE(
		!pool->taken[desc->index], INVALID_ARGUMENT, "index %u already has an event", desc->index);
	ALIVE(pool->o.device);
	struct event *e = object_new(EVENT, sizeof *e, &pool->o, pool->o.device);
	e->pool = pool;
	e->index = desc->index;
	e->signalled = pool->counter;
	pool->taken[e->index] = true;
	*out = e->o.handle;
	return OK;
}

static ze_result_t check_idle(const struct event *e) {
	REQUIRE(!e->signals, HANDLE_OBJECT_IN_USE, "the event is still to be signalled");
	REQUIRE(!e->resets, HANDLE_OBJECT_IN_USE, "the event is still to be reset by a list");
	REQUIRE(!e->o.uses, HANDLE_OBJECT_IN_USE, "the event is still waited on");
	return OK;
}

static ze_result_t check_visible(const struct event *e) {
	REQUIRE(e->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, INVALID_SYNCHRONIZATION_OBJECT,
		"the event's pool is not host-visible");
	return OK;
}

// Intel's driver writes to the queue of an event's list when the event is first seen or reset.
static ze_result_t leave_list(struct event *e) {
	void *list = e->list;
	e->list = NULL;
	REQUIRE(!list || object_find(list), INVALID_SYNCHRONIZATION_OBJECT,
		"the list that signalled the event was destroyed before the event was seen");
	return OK;
}

ze_result_t zeEventDestroy(ze_event_handle_t h) {
	ENTER(NAMED_ONLY, h);
	GET(event, e, h, EVENT);
	TRY(check_idle(e));
	e->pool->taken[e->index] = false;
	mark_release(e->mark);
	object_free(&e->o);
	return OK;
}

ze_result_t zeEventHostSignal(ze_event_handle_t h) {
	ENTER(FALLIBLE, h);
	GET(event, e, h, EVENT);
	TRY(check_visible(e));
	REQUIRE(!e->pool->counter, UNSUPPORTED_FEATURE, "the host cannot signal a counter-based event");
	REQUIRE(!e->signalled && !e->signals, INVALID_SYNCHRONIZATION_OBJECT,
		"the event is already signalled, or will be");
	e->signalled = true;
	e->dropped = false;
	engines_wake();
	waiters_wake();
	return OK;
}

ze_result_t zeEventHostReset(ze_event_handle_t h) {
	ENTER(FALLIBLE, h);
	GET(event, e, h, EVENT);
	REQUIRE(!e->pool->counter, UNSUPPORTED_FEATURE, "a counter-based event cannot be reset");
	TRY(check_idle(e));
	TRY(leave_list(e));
	e->signalled = e->dropped = e->seen = false;
	e->o.device = e->pool->o.device;
	return OK;
}

static ze_result_t poll_event(struct object *o, uint64_t serial) {
	(void)serial;
	struct event *e = (struct event *)o;
	if (e->dropped || is_lost(o->device))
		return ERR(DEVICE_LOST);
	return e->signalled ? OK : ZE_RESULT_NOT_READY;
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t h, uint64_t timeout) {
	ENTER(FALLIBLE, h);
	GET(event, e, h, EVENT);
	TRY(check_visible(e));
	TRY(host_wait(&e->o, poll_event, timeout));
	e->seen = true;
	TRY(leave_list(e));
	// Intel's driver then flushes the cache behind all that the engine was given, and waits for
	// that whatever the timeout.
	struct device *d = e->o.device;
	if (e->pool->counter && d && d->chip->needs_flush && config.build >= BUILD_SYNCHRONIZE_FLUSHES)
		compute_wait(d);
	return OK;
}

ze_result_t zeEventQueryStatus(ze_event_handle_t h) {
	ENTER(FALLIBLE, h);
	GET(event, e, h, EVENT);
	TRY(check_visible(e));
	TRY(host_wait(&e->o, poll_event, 0));
	REQUIRE(!e->list || e->flushed, INVALID_SYNCHRONIZATION_OBJECT,
		"the event's signal flushed no cache, so the host may read stale results");
	e->seen = true;
	return leave_list(e);
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t h, ze_kernel_timestamp_result_t *out) {
	ENTER(FALLIBLE, h);
	GET(event, e, h, EVENT);
	NOT_NULL(out);
	REQUIRE(e->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, INVALID_SYNCHRONIZATION_OBJECT,
		"the event's pool has no timestamps");
	TRY(host_wait(&e->o, poll_event, 0));
	out->global.kernelStart = ticks(e->start, KERNEL_TIMER_BITS);
	out->global.kernelEnd = ticks(e->end, KERNEL_TIMER_BITS);
	out->context = out->global;
	return OK;
}
