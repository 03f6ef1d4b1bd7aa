/* Loads the native library as a JVM would, and calls the one function that needs no JVM. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
  void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW) : NULL;
  long long (*fingerprint)(void *, void *) =
      library ? dlsym(library, "Java_io_tensorscope_internal_Library_fingerprint") : NULL;
  if (!fingerprint) {
    fprintf(stderr, "%s\n", count == 2 ? dlerror() : "usage: load-library FILE");
    return 1;
  }
  printf("%s loads, with the fingerprint %016llx\n", arguments[1], fingerprint(NULL, NULL));
  return 0;
}
