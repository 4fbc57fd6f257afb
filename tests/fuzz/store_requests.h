#pragma once

#include <string>

namespace bench {

// Sends the bytes to a real proxy, in front of a store on loopback that says yes to everything.
void SendToStoreProxy(const std::string& bytes);

}  // namespace bench
