/* Loads, runs and unloads each plugin three times, from threads that outlive it. */
#include <kymo/kymo.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *use_plugin(void *path)
{
    KYMO_BLOCK("host");
    void *plugin = dlopen(path, RTLD_NOW);
    if (plugin == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    for (int i = 0; i < 10000; i++)
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 3 * (argc - 1); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, use_plugin, argv[1 + i / 3]);
        pthread_join(thread, NULL);
    }
    return 0;
}
