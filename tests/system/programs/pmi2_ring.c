/* Each task publishes a value through PMI-2, and prints its neighbour's and its node's. */
#include <pmi2.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int result, const char *call)
{
    if (result == PMI2_SUCCESS)
        return;
    fprintf(stderr, "%s gave %d\n", call, result);
    exit(EXIT_FAILURE);
}

int main(void)
{
    int spawned = 0;
    int size = 0;
    int rank = 0;
    int application = 0;
    int found = 0;
    char world[PMI2_MAX_VALLEN];
    char key[PMI2_MAX_KEYLEN];
    char value[PMI2_MAX_VALLEN];
    char mapping[PMI2_MAX_VALLEN];
    char shared[PMI2_MAX_VALLEN];
    check(PMI2_Init(&spawned, &size, &rank, &application), "Init");
    check(PMI2_Job_GetId(world, sizeof world), "GetId");
    check(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found), "JobAttr");
    snprintf(key, sizeof key, "key%d", rank);
    snprintf(value, sizeof value, "from %d=ok", rank);
    if (rank % 2 == 1)
        check(PMI2_Info_PutNodeAttr("odd", key), "PutNodeAttr");
    check(PMI2_Info_GetNodeAttr("odd", shared, sizeof shared, &found, 1), "GetNodeAttr");
    check(PMI2_KVS_Put(key, value), "Put");
    check(PMI2_KVS_Fence(), "Fence");
    snprintf(key, sizeof key, "key%d", (rank + 1) % size);
    check(PMI2_KVS_Get(world, PMI2_ID_NULL, key, value, sizeof value, &found), "Get");
    printf("%d/%d %s %s %s\n", rank, size, value, shared, mapping);
    check(PMI2_Finalize(), "Finalize");
    return EXIT_SUCCESS;
}
