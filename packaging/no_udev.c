/*
 * For the static binary only. Distributions ship no libudev.a, yet their libhwloc.a refers to
 * these. hwloc calls them only when it inspects the live host, which numalens never asks it to do.
 */
#include <stddef.h>

void *udev_new(void);
void *udev_unref(void *udev);
void *udev_device_unref(void *device);
void *udev_device_new_from_subsystem_sysname(void *udev, const char *subsystem, const char *name);
const char *udev_device_get_property_value(void *device, const char *key);

void *udev_new(void)
{
    return NULL;
}

void *udev_unref(void *udev)
{
    (void)udev;
    return NULL;
}

void *udev_device_unref(void *device)
{
    (void)device;
    return NULL;
}

void *udev_device_new_from_subsystem_sysname(void *udev, const char *subsystem, const char *name)
{
    (void)udev;
    (void)subsystem;
    (void)name;
    return NULL;
}

const char *udev_device_get_property_value(void *device, const char *key)
{
    (void)device;
    (void)key;
    return NULL;
}
