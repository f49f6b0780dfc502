package dev.pugmark.e2e.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.base.text.RecordedCommand;
import dev.pugmark.base.text.ShortName;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.binary.symbols.Spellings;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The small parsers of text. An input's first letter says which it is for, and a form feed divides the rest in two. */
final class TextInputs {
    private static final String TABLE = """
            {"Events": [{"EventName": "a.b", "EventCode": "0xb7, 0xbb", "UMask": "0x0", "BriefDescription": "d"},
            {"EventName": "c", "EventCode": "1", "MSRIndex": "0x1a6", "MSRValue": "0", "Filter": "event=1", "Unit": "cpu"},
            {"ArchStdEvent": "C"}]}""";

    private TextInputs() {}

    static List<byte[]> seeds() {
        return Seeds.texts(
                "m1000 20 int a.B.run(int)\n0x1010 0x20 py::f:/a.py\n1000 8 JS:*f a.js:1:2\n\f"
                        + "\1\0\0\0\0\0\0\0".repeat(3) + "\2\0\0\0\0\0\0\0".repeat(3),
                "kffffffff81000000 T _text\nffffffff81000010 t work\nffffffffc0000000 t init\t[mod]\n0 A cpu\n",
                "e" + TABLE,
                "nvoid a::B<int, c::D>::operator()<x>(int) const [clone .cold]\f<a::B as c::D>::run::{{closure}}",
                "n/usr/bin/perf record -e cycles -- env A=b java -jar a.jar\fmain.(*T[...]).run.func1");
    }

    static void read(byte[] input, Path folder) throws IOException {
        String text = new String(input, ISO_8859_1);
        String[] parts = text.substring(Math.min(1, text.length())).split("\f", 2);
        byte[] first = parts[0].getBytes(ISO_8859_1);
        switch (text.isEmpty() ? 'n' : text.charAt(0)) {
            case 'm' -> readMap(first, parts[parts.length - 1].getBytes(ISO_8859_1));
            case 'k' -> readKallsyms(new Kallsyms(Parser.bytesOf(first)));
            case 'e' -> readEventTable(first, folder);
            default -> Stream.of(parts).forEach(TextInputs::readName);
        }
    }

    private static void readMap(byte[] text, byte[] arrivals) {
        PerfMap map = new PerfMap(Parser.fileOf(text), Parser.bytesOf(arrivals));
        for (long address : new long[] {0, 0x1000, 0x1014, 0x102f, Long.MAX_VALUE, -1}) {
            map.isReused(address);
            map.at(address);
            LongStream.of(0, 1, 2, Long.MAX_VALUE).forEach(time -> map.at(address, time));
        }
    }

    private static void readKallsyms(Kallsyms kallsyms) {
        kallsyms.table().forEach((name, _) -> kallsyms.table().addressOf(name));
        kallsyms.hasModule("mod", 0xffffffffc0000000L, 0xffffffffc0001000L);
        kallsyms.loadedAddresses(true);
        kallsyms.loadedAddresses(false);
    }

    private static void readEventTable(byte[] json, Path folder) throws IOException {
        Path tables = Files.createDirectories(folder.resolve("tables/vendor/model"));
        Commands.replace(tables.resolve("core.json"), json);
        EventCatalog catalog = new EventCatalog(new Sysfs(folder.resolve("sys")), tables);
        catalog.entries();
        new EventParser(catalog).parse("a.b,c");
    }

    private static void readName(String name) {
        ShortName.bare(name);
        IntStream.of(1, 8, 40).forEach(width -> ShortName.of(name, width));
        Spellings.of(name);
        RecordedCommand command = new RecordedCommand(List.of(name.split(" ", -1)));
        for (boolean withArguments : new boolean[] {false, true}) {
            command.title(withArguments);
            command.line(withArguments);
        }
    }
}
