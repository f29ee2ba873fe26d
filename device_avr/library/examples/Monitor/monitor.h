/* Listens, and speaks microear's protocol on the serial port. */
#ifndef MONITOR_H
#define MONITOR_H

#ifdef __cplusplus
extern "C" {
#endif

void monitor_begin(void);

/* Do the work that is waiting, then wait for more. */
void monitor_poll(void);

#ifdef __cplusplus
}
#endif

#endif
