// Prints the address of every instruction that libipt decodes. Usage: TRACE CODE ADDRESS...
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static uint8_t trace[1 << 24];
    FILE *in = argc >= 4 ? fopen(argv[1], "rb") : NULL;
    if (!in) return 2;
    struct pt_config config;
    pt_config_init(&config);
    config.begin = trace;
    config.end = trace + fread(trace, 1, sizeof trace, in);
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
    for (int i = 2; i + 1 < argc; i += 2) {
        pt_image_add_file(pt_insn_get_image(decoder), argv[i], 0, 1 << 24, NULL, strtoull(argv[i + 1], NULL, 16));
    }

    int status = pt_insn_sync_forward(decoder);
    while (status >= 0) {
        struct pt_event event;
        struct pt_insn insn;
        if (status & pts_event_pending) {
            status = pt_insn_event(decoder, &event, sizeof event);
        } else if ((status = pt_insn_next(decoder, &insn, sizeof insn)) >= 0) {
            printf("%lx\n", insn.ip);
        }
    }
    uint64_t offset = 0;
    pt_insn_get_offset(decoder, &offset);
    fprintf(stderr, "%s at %lx\n", pt_errstr(pt_errcode(status)), offset);
    return status != -pte_eos;
}
