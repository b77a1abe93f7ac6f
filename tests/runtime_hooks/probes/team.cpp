// A C++ probe. It answers every line with its team's size.
#include <iostream>
#include <string>

int main() {
    std::cout << "ready\n" << std::flush;
    for (std::string line; std::getline(std::cin, line);) {
        int team = 0;
#pragma omp parallel reduction(+ : team)
        team = 1;
        std::cout << team << '\n' << std::flush;
    }
}
