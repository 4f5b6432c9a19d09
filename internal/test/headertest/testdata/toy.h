#include <stdint.h>

#define TOY_VERSION 2
#define TOY_NAME "toy"
// TOY_LATER and toyLater come with version 3.

typedef enum { TOY_OK, TOY_BUSY = 5, TOY_LOST = 0x70000001 } toy_result_t;

typedef struct {
	uint32_t stype;
} toy_base_t;

typedef struct {
	uint32_t stype, width, height;
	uint64_t size;
	uint32_t flags;
} toy_desc_t;

#define toyFree toyFree_v2
#define toyTime toyTime_v2
#define toyGone toyGone_v2
toy_result_t toyInit(void), toyFree(void *), toyTime(float *);
