/* The loader calls choose() while it relocates this, as a library or as a program. */
static int chosen(void)
{
    return 0;
}

__attribute__((used)) static int (*choose(void))(void)
{
    return chosen;
}

static int indirect(void) __attribute__((ifunc("choose")));
int in_library(void);

#ifdef __PIE__
int main(void)
{
    return indirect() + in_library();
}
#else
int in_library(void)
{
    return indirect();
}
#endif
