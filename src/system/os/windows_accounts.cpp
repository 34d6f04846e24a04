#include "system/os/windows_api.h"

#include <sddl.h>

#include <array>

#include "system/accounts.h"

namespace whygpu {
namespace {

constexpr DWORD kLongestAccountText = 1024;
using AccountText = std::array<wchar_t, kLongestAccountText>;

void add_profile_of(PSID user, AccountNames& names) {
  wchar_t* id = nullptr;
  if (ConvertSidToStringSidW(user, &id) == 0) {
    return;
  }
  const std::wstring key = LR"(SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList\)" + std::wstring(id);
  LocalFree(id);
  AccountText folder{};
  if (DWORD bytes = sizeof folder; RegGetValueW(HKEY_LOCAL_MACHINE, key.c_str(), L"ProfileImagePath", RRF_RT_REG_SZ,
                                                nullptr, folder.data(), &bytes) == ERROR_SUCCESS) {
    names.homes.push_back(narrow(folder.data()));
  }
}

void add_owner_of(HANDLE process, AccountNames& names) {
  HANDLE token = nullptr;
  struct {
    TOKEN_USER owner;
    std::array<char, SECURITY_MAX_SID_SIZE> room_for_its_id;
  } found{};
  DWORD size = 0;
  if (OpenProcessToken(process, TOKEN_QUERY, &token) == 0 ||
      GetTokenInformation(own(token).get(), TokenUser, &found, sizeof found, &size) == 0) {
    return;
  }
  AccountText user{};
  AccountText domain{};
  DWORD user_size = kLongestAccountText;
  DWORD domain_size = kLongestAccountText;
  if (SID_NAME_USE kind{}; LookupAccountSidW(nullptr, found.owner.User.Sid, user.data(), &user_size, domain.data(),
                                             &domain_size, &kind) != 0) {
    names.users.push_back(narrow(user.data()));
    names.hosts.push_back(narrow(domain.data()));
  }
  add_profile_of(found.owner.User.Sid, names);
}

}  // namespace

AccountNames account_names(std::optional<int> pid) {
  AccountNames names;
  add_owner_of(GetCurrentProcess(), names);
  if (const Handle process =
          pid ? own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(*pid))) : Handle()) {
    add_owner_of(process.get(), names);
  }
  AccountText host{};
  if (DWORD size = kLongestAccountText; GetComputerNameExW(ComputerNameDnsFullyQualified, host.data(), &size) != 0) {
    names.hosts.push_back(narrow(host.data()));
  }
  return names;
}

}  // namespace whygpu
