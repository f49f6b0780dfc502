// See planted.c.
#include <algorithm>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#define PLANTED __attribute__((noipa))

PLANTED long p_inner(long x) { return x * 31 + 7; }
PLANTED long p_middle(long x) { return p_inner(x) + p_inner(x >> 3); }
PLANTED long p_outer(long x) {
    std::function<long(long)> call = p_middle;
    for (int i = 0; i < 100000; i++) x += call(x);
    return x;
}
PLANTED long p_spin(long x) {
    for (int i = 0; i < 300000; i++) x = x * 31 + (x >> 7);
    return x;
}
PLANTED long p_deep(int depth, long x) {
    volatile long result = depth == 1 ? p_spin(x) : p_deep(depth - 1, x);
    return result;
}
PLANTED bool p_compare(const std::string &a, const std::string &b) { return a < b; }
PLANTED long p_sort() {
    std::vector<std::string> words;
    for (int i = 0; i < 2000; i++) words.push_back(std::to_string(i * 7919 % 5003) + " is too long to be held in place");
    std::sort(words.begin(), words.end(), p_compare);
    return words[9].size();
}
PLANTED long p_work(int seconds) {
    long x = 1;
    while (std::clock() < seconds * CLOCKS_PER_SEC) x += p_outer(x) + p_deep(20, x) + p_sort();
    return x;
}
int main(int count, char **words) { return count < 2 || p_work(std::stoi(words[1])) == 42; }
