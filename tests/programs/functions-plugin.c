/* Built twice, with -DNAME=first and -DNAME=other, for the same code under different names. */
static volatile int sink;

__attribute__((noinline)) static void NAME(void)
{
    sink++;
}

void enter_plugin(void);
void enter_plugin(void)
{
    NAME();
    sink++;
}
