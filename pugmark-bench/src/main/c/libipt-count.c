// Counts instructions with libipt's block decoder. Usage: TRACE PROGRAM OFFSET SIZE ADDRESS, numbers in hex
#include <fcntl.h>
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int file = argc == 6 ? open(argv[1], O_RDONLY) : -1;
    if (file < 0) return 2;
    size_t size = lseek(file, 0, SEEK_END);
    struct pt_config config;
    pt_config_init(&config);
    config.begin = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    config.end = config.begin + size;
    struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);
    struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);
    int section = pt_iscache_add_file(
        cache, argv[2], strtoull(argv[3], NULL, 16), strtoull(argv[4], NULL, 16), strtoull(argv[5], NULL, 16));
    pt_image_add_cached(pt_blk_get_image(decoder), cache, section, NULL);

    unsigned long count = 0;
    int status = pt_blk_sync_forward(decoder);
    while (status >= 0) {
        struct pt_event event;
        struct pt_block block = {0};
        if (status & pts_event_pending) {
            status = pt_blk_event(decoder, &event, sizeof event);
        } else {
            status = pt_blk_next(decoder, &block, sizeof block);
            count += block.ninsn;
        }
    }
    printf("%lu\n", count);
    return status != -pte_eos;
}
