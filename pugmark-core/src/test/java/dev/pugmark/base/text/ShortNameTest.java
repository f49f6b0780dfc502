package dev.pugmark.base.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortNameTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            com.sun.tools.javac.comp.Attr.attribTree(JCTree, Env, Attr$ResultInfo) | 80 | com.sun.tools.javac.comp.Attr.attribTree(JCTree, Env, Attr$ResultInfo)
            com.sun.tools.javac.comp.Attr.attribTree(JCTree, Env, Attr$ResultInfo) | 50 | Attr.attribTree(JCTree, Env, Attr$ResultInfo)
            com.sun.tools.javac.comp.Attr.attribTree(JCTree, Env, Attr$ResultInfo) | 30 | Attr.attribTree(...)
            java.util.HashMap.<init>(int, float, Object) | 16 | HashMap.<init>
            void std::vector<std::pair<int, long>, std::allocator<int> >::push<int>(int&&, char const*) | 45 | void std::vector<...>::push<int>(...)
            void std::vector<std::pair<int, long>, std::allocator<int> >::push<int>(int&&, char const*) | 20 | std::vector::push
            std::less<std::string>::operator()(std::string const&) const | 25 | std::less::operator()
            ns::Big<long long>::operator<<(std::ostream&) [clone .cold] | 32 | ns::Big<...>::operator<<(...)
            bool std::operator< <char>(std::string const&, std::string const&) | 15 | std::operator<
            (anonymous namespace)::parse(char const*, unsigned long) | 20 | parse
            github.com/some/project/store.(*Table).Insert | 30 | store.(*Table).Insert
            <alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop | 20 | ...drop::Drop>::drop
            a_very_long_plain_function_name | 12 | ...tion_name
            """)
    void theOwnNameIsTheLastToGo(String name, int width, String expected) {
        assertThat(ShortName.of(name, width)).isEqualTo(expected);
    }

    @Test
    void anyTextFits() {
        Random random = new Random(5);
        List<String> parts = List.of("(", ")", "<", ">", "operator", "::", ".", " ", "a", "B", "/", " const", "[", "]");
        for (int round = 0; round < 5000; round++) {
            String name = random.ints(random.nextInt(60), 0, parts.size())
                    .mapToObj(parts::get)
                    .collect(Collectors.joining());
            int width = 4 + random.nextInt(40);
            assertThat(ShortName.of(name, width).length()).as(name).isLessThanOrEqualTo(width);
        }
    }
}
