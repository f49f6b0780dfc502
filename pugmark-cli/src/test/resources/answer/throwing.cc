// Spends most of its time in the runtime, under parse and thrower. An argument adds that many milliseconds of sleep.
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <unistd.h>

using Table = std::map<std::string, std::map<int, long>>;

__attribute__((noipa)) void thrower() { throw std::runtime_error("planted"); }

__attribute__((noipa)) long parse() {
    try {
        thrower();
    } catch (std::exception &) {
        return 1;
    }
    return 0;
}

__attribute__((noipa)) long lookup(Table &table, int key) { return table[std::to_string(key % 5000)][key % 8]++; }

int main(int count, char **words) {
    Table table;
    long sum = 0;
    for (int i = 0; i < 100000; i++) sum += parse() + lookup(table, i);
    if (count > 1) usleep(1000 * atoi(words[1]));
    return sum == 0;
}
