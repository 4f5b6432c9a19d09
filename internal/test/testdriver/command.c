// The life of a command: it is made, recorded or submitted, and retired. Between the last two it
// holds a use of everything that it needs.
#include "driver.h"

static ze_result_t check_event(const struct list *list, ze_event_handle_t h, bool signalling) {
	GET(event, e, h, EVENT);
	struct pool *pool = e->pool;
	REQUIRE(e->o.context == list->o.context, INVALID_ARGUMENT, "the event is of another context");
	REQUIRE(!pool->o.device || pool->o.device->root == list->o.device->root, INVALID_ARGUMENT,
		"the event's pool was made for another device");
	if (signalling && pool->counter) {
		REQUIRE(list->in_order, INVALID_ARGUMENT, "a counter-based event needs an in-order list");
		REQUIRE(pool->counter & (list->immediate ? COUNTER_IMMEDIATE : COUNTER_REGULAR),
			INVALID_ARGUMENT, "the counter-based pool was made for the other kind of list");
	}
	return OK;
}

ze_result_t check_appendable(const struct list *list, EVENT_PARAMS) {
	REQUIRE(!list->closed, INVALID_ARGUMENT, "the list is closed");
	REQUIRE(waits || !nwaits, INVALID_SIZE, "waits is null");
	for (uint32_t i = 0; i < nwaits; i++)
		TRY(check_event(list, waits[i], false));
	if (signal)
		TRY(check_event(list, signal, true));
	ALIVE(list->o.device);
	return OK;
}

// The events must have passed check_appendable. nrefs is the most calls of command_needs to come.
struct command *command_new(enum op op, uint32_t nrefs, size_t data, EVENT_PARAMS) {
	nrefs += nwaits + !!signal;
	size_t bytes = sizeof(struct command) + nrefs * sizeof(struct reference) + data;
	struct command *c = zalloc(bytes);
	c->bytes = bytes;
	c->op = op;
	c->max_refs = nrefs;
	c->nwaits = nwaits;
	c->signals = signal;
	c->flushes = true;
	for (uint32_t i = 0; i < nwaits; i++)
		command_needs(c, object_find(waits[i]));
	if (signal)
		command_needs(c, object_find(signal));
	return c;
}

struct command *command_barrier(uint32_t nrefs, EVENT_PARAMS) {
	struct command *c = command_new(OP_NOTHING, nrefs, 0, EVENTS);
	c->after_earlier = c->before_later = true;
	return c;
}

void command_needs(struct command *c, const struct object *o) {
	c->refs[c->nrefs++] = (struct reference){.handle = o->handle, .kind = o->kind};
}

static struct event *event_at(const struct command *c, uint32_t i) {
	return (struct event *)c->refs[i].object;
}

ze_result_t command_resolve(struct command *c) {
	for (struct reference *r = c->refs; r < c->refs + c->nrefs; r++) {
		r->object = object_find(r->handle);
		REQUIRE(r->object, INVALID_ARGUMENT, "the list recorded a %s handle that is now destroyed",
			kind_names[r->kind]);
	}
	return OK;
}

static void expect_signal(struct event *e, struct command *c, const struct list *list) {
	struct reference *r = &c->refs[c->nwaits];
	e->signals++;
	e->dropped = e->seen = false;
	e->flushed = c->flushes || !list->o.device->chip->needs_flush;
	e->list = list->o.device->chip->real ? list->o.handle : NULL;
	e->o.device = list->o.device;
	if (!e->pool->counter)
		return;
	mark_release(e->mark);
	e->mark = r->mark = zalloc(sizeof *e->mark);
	e->mark->refs = 2;
	e->signalled = false;
}

// command_submit takes over a resolved command.
ze_result_t command_submit(struct list *list, struct command *c) {
	struct event *signal = c->signals ? event_at(c, c->nwaits) : NULL;
	// With a reset pending the verdict depends on the order of execution, and is given then.
	if (signal && !signal->pool->counter && !signal->resets &&
		(signal->signalled || signal->signals)) {
		free(c);
		return violation(
			ERR(INVALID_SYNCHRONIZATION_OBJECT), "the event is already signalled, or will be");
	}
	for (uint32_t i = 0; i < c->nrefs; i++)
		c->refs[i].object->uses++;
	for (uint32_t i = 0; i < c->nwaits; i++)
		if ((c->refs[i].mark = event_at(c, i)->mark))
			c->refs[i].mark->refs++;
	if (signal)
		expect_signal(signal, c, list);
	if (c->op == OP_RESET)
		event_at(c, 0)->resets++;
	if (!config.discard) {
		engine_push(&list->stream, c);
		return OK;
	}
	uint64_t now = signal ? now_ns() : 0;
	command_retire(c, true, now, now);
	waiters_wake();
	return OK;
}

ze_result_t command_append(struct list *list, struct command *c) {
	if (list->in_order)
		c->after_earlier = c->before_later = true;
	if (!list->immediate) {
		mutable_take(list, c);
		struct stream *s = &list->stream;
		*(s->head ? &s->tail->next : &s->head) = c;
		s->tail = c;
		return OK;
	}
	command_resolve(c);
	TRY(command_submit(list, c));
	return list->synchronous ? list_wait(list, UINT64_MAX) : OK;
}

// A signal that went with its device lets waiters on other devices pass, or they would hang.
bool command_ready(const struct command *c) {
	for (uint32_t i = 0; i < c->nwaits; i++) {
		const struct event *e = event_at(c, i);
		const struct mark *mark = c->refs[i].mark;
		if (e->pool->counter ? mark && !mark->reached : !e->signalled && !e->dropped)
			return false;
	}
	return true;
}

static void deliver_signal(
	struct event *e, struct mark *mark, bool ran, uint64_t start, uint64_t end) {
	e->signals--;
	if (mark)
		mark->reached = true;
	if (mark != e->mark)
		return;
	if (ran && e->signalled)
		violation(OK, "a list signalled an event that was already signalled");
	e->signalled = ran;
	e->dropped = !ran;
	e->start = start;
	e->end = end;
}

void command_retire(struct command *c, bool ran, uint64_t start, uint64_t end) {
	if (c->signals)
		deliver_signal(event_at(c, c->nwaits), c->refs[c->nwaits].mark, ran, start, end);
	if (c->op == OP_RESET) {
		event_at(c, 0)->resets--;
		event_at(c, 0)->signalled &= !ran;
	}
	for (uint32_t i = 0; i < c->nrefs; i++) {
		c->refs[i].object->uses--;
		mark_release(c->refs[i].mark);
	}
	free(c);
}
