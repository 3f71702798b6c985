/* Precompiled, since reading it takes longer than compiling most files. */
#include <adwaita.h>
