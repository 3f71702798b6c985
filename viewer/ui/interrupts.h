#pragma once

/* From now on, Ctrl+C and the like close every window, so that temporary files are removed. A
 * second signal ends the viewer at once. */
void kymo_close_windows_on_interrupt(void);
