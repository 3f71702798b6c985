/* Gives watched blocks their counts. */
#pragma once

/* For a process that has entered a trace. */
void kymo_counting_start(void);

/* For a thread that ends. */
void kymo_counting_forget_thread(void);
