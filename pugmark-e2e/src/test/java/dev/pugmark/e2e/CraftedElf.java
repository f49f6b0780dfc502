package dev.pugmark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A 64-bit executable whose code lies at {@link #TEXT}, with whatever further sections a test wants. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is one whole array.
final class CraftedElf {
    static final long TEXT = 0x1000;
    static final int TEXT_SIZE = 0x1000;

    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final ByteArrayOutputStream headers = new ByteArrayOutputStream();
    private final StringBuilder names = new StringBuilder("\0");
    private int count;

    CraftedElf() {
        body.writeBytes(new byte[(int) TEXT]);
        emptySections(1);
        section(".text", 1, 6, 0, new byte[TEXT_SIZE]);
    }

    static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    CraftedElf emptySections(int more) {
        headers.writeBytes(new byte[64 * more]);
        count += more;
        return this;
    }

    /** That many functions, each with this name, and each as large as the code. */
    CraftedElf symbols(int number, String name) {
        ByteBuffer table = buffer(24 * (number + 1));
        table.position(24).putInt(1).putShort((short) 0x12).putShort((short) 1);
        table.putLong(TEXT).putLong(TEXT_SIZE);
        for (int i = 1; i < number; i++) {
            table.putInt(1).putShort((short) 0x12).putShort((short) 1);
            table.putLong(TEXT + (long) TEXT_SIZE * i).putLong(TEXT_SIZE);
        }
        section(".symtab", 2, 0, count + 1, table.array());
        return section(".strtab", 3, 0, 0, ("\0" + name + "\0").getBytes(UTF_8));
    }

    CraftedElf section(String name, int type, long flags, int link, byte[] content) {
        ByteBuffer header = buffer(64).putInt(names.length()).putInt(type).putLong(flags);
        header.putLong(body.size()).putLong(body.size()).putLong(content.length).putInt(link);
        headers.writeBytes(header.array());
        names.append(name).append('\0');
        body.writeBytes(content);
        count++;
        return this;
    }

    byte[] toBytes() {
        section("", 3, 0, 0, names.toString().getBytes(UTF_8));
        ByteBuffer file = buffer(body.size() + headers.size()).put(body.toByteArray());
        file.put(headers.toByteArray());
        // The count of sections and the index of their names are given in the first header, which has room for any.
        file.putLong(body.size() + 32, count).putInt(body.size() + 40, count - 1);
        file.position(0).putLong(0x010102464c457fL).putLong(0);
        file.putShort((short) 2).putShort((short) 62).putInt(1).putLong(TEXT);
        file.putLong(64).putLong(body.size()).putInt(0);
        file.putShort((short) 64).putShort((short) 56).putShort((short) 1);
        file.putShort((short) 64).putShort((short) 0).putShort((short) -1);
        file.putInt(1).putInt(5).putLong(TEXT).putLong(TEXT).putLong(TEXT);
        return file.putLong(TEXT_SIZE).putLong(TEXT_SIZE).array();
    }
}
