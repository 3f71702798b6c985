/* Xvfb has no touchpad and no touch screen. Preloaded into a window, this turns each click of
 * button 10 into the next XInput event of a pinch that doubles the size, and GDK reads it as any.
 * The first pinch is on a touchpad, the second on a screen. */
#include <X11/extensions/XInput2.h>
#include <dlfcn.h>
#include <stdlib.h>

static const struct {
    int type, finger;
    double amount; /* the scale, or how far the finger is right of the pointer */
} steps[] = {
    {XI_GesturePinchBegin, 0, 1}, {XI_GesturePinchUpdate, 0, 1.25}, {XI_GesturePinchUpdate, 0, 2},
    {XI_GesturePinchEnd, 0, 2},   {XI_TouchBegin, 1, -20},          {XI_TouchBegin, 2, 20},
    {XI_TouchUpdate, 2, 40},      {XI_TouchUpdate, 1, -40},         {XI_TouchEnd, 1, -40},
    {XI_TouchEnd, 2, 40},
};

static void *new_pinch(const XIDeviceEvent *click, double scale)
{
    XIGesturePinchEvent *pinch = malloc(sizeof *pinch);
    *pinch = (XIGesturePinchEvent){.type = click->type,
                                   .display = click->display,
                                   .extension = click->extension,
                                   .evtype = click->evtype,
                                   .time = click->time,
                                   .deviceid = click->deviceid,
                                   .sourceid = click->sourceid,
                                   .detail = 2,
                                   .root = click->root,
                                   .event = click->event,
                                   .event_x = click->event_x,
                                   .event_y = click->event_y,
                                   .scale = scale};
    return pinch;
}

Bool XGetEventData(Display *display, XGenericEventCookie *cookie)
{
    static size_t n_clicks;
    __typeof__(XGetEventData) *get = dlsym(RTLD_NEXT, "XGetEventData");
    if (!get(display, cookie))
        return False;
    XIDeviceEvent *click = cookie->data;
    if ((cookie->evtype != XI_ButtonPress && cookie->evtype != XI_ButtonRelease) ||
        click->detail != 10)
        return True;
    if (cookie->evtype == XI_ButtonRelease) {
        cookie->evtype = click->evtype = XI_RawMotion; /* which GDK passes over */
        return True;
    }
    size_t step = n_clicks++ % (sizeof steps / sizeof *steps);
    cookie->evtype = click->evtype = steps[step].type;
    if (steps[step].finger == 0) {
        cookie->data = new_pinch(click, steps[step].amount);
        XFree(click);
    } else {
        click->detail = steps[step].finger;
        click->event_x += steps[step].amount;
    }
    return True;
}
