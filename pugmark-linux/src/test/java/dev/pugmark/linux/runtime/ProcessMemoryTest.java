package dev.pugmark.linux.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ProcessMemoryTest {
    /** Every word is 2, which is also the type of a dynamic segment and a tag in one. */
    private static int twos(ByteBuffer target, long address) {
        int count = target.remaining();
        while (target.remaining() >= Long.BYTES) {
            target.putLong(2);
        }
        target.position(target.limit());
        return count;
    }

    @Test
    void aHugeSizeIsUnreadableAndAllocatesNothing() {
        ProcessMemory memory = new ProcessMemory(ProcessMemoryTest::twos);
        assertThatThrownBy(() -> memory.bytes(8, Integer.MAX_VALUE)).isInstanceOf(ProcessMemory.Unreadable.class);
    }

    @Test
    void aLoopOfReadsEndsUntilTheAllowanceIsRenewed() {
        ProcessMemory memory = new ProcessMemory(ProcessMemoryTest::twos);
        assertThatThrownBy(() -> LongStream.range(1, 1 << 20).forEach(memory::word))
                .isInstanceOf(ProcessMemory.Unreadable.class);
        memory.renewAllowance();
        assertThat(memory.word(8)).isEqualTo(2);
    }

    @Test
    void aDynamicSectionWithoutAnEndExportsNothing() {
        LoadedLibrary library = new LoadedLibrary(new ProcessMemory(ProcessMemoryTest::twos), 4096);
        assertThat(library.addressOf("any")).isZero();
    }
}
