/* Firmware's tables are little-endian and unaligned. */
#pragma once

#include <stdint.h>

static inline uint32_t nml_read_u16(const unsigned char *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline uint32_t nml_read_u32(const unsigned char *bytes)
{
    return nml_read_u16(bytes) | nml_read_u16(bytes + 2) << 16;
}
