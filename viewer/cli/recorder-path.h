#pragma once

/* The recorder that belongs to this `kymo`. */
const char *kymo_cli_find_recorder(void);
