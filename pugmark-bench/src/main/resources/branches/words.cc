// Work for a profile with much inlining: regular expressions, maps, sorting and streams.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <regex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

int main() {
    unsigned seed = 1;
    std::vector<std::string> words;
    for (int i = 0; i < 400; i++) {
        seed = seed * 1103515245 + 12345;
        words.push_back(std::string(1 + (seed >> 8) % 5, 'a' + (seed >> 16) % 7) + std::to_string(seed >> 24));
    }
    std::regex pattern("([a-d]+|[e-g]{2,})(\\d*[02468])");
    std::map<std::string, std::set<int>> numbers;
    std::unordered_map<std::string, int> counts;
    std::deque<std::string> rest;
    for (const std::string &word : words) {
        std::smatch parts;
        if (std::regex_match(word, parts, pattern)) numbers[parts[1]].insert(std::stoi(parts[2]));
        else rest.push_front(word);
        counts[word.substr(0, 2)]++;
    }
    std::sort(words.begin(), words.end());
    std::stable_sort(rest.begin(), rest.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
    std::printf("%zu %zu %s %s\n", numbers.size(), counts.size(), words[0].c_str(), rest[0].c_str());
}
