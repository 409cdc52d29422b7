/* Starts the bundled Python. With WINDOWED it opens the app, without a console; else it is `karar`. */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

#define LONGEST 32768
#define LOG_BYTES (1 << 20)

/* Whatever another Python has set for itself. Python's own are ignored because of its ._pth file. */
static const wchar_t *FOREIGN[] = {
    L"PYTHON", L"__PYVENV", L"CONDA", L"NUMBA_", L"LLVMLITE_", L"MPL", L"MATPLOTLIB",
    L"POLARS_", L"NPY_", L"SCIPY_", L"SKLEARN_", L"OPENBLAS_",
};

static wchar_t home[LONGEST], python[LONGEST], text[2 * LONGEST];

static int fail(const wchar_t *english, const wchar_t *turkish, const wchar_t *detail) {
    BOOL is_turkish = PRIMARYLANGID(GetUserDefaultUILanguage()) == LANG_TURKISH;
    swprintf(text, 2 * LONGEST, L"%ls\n%ls\n", is_turkish ? turkish : english, detail);
    static char utf8[4 * LONGEST];
    DWORD written, size = WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, sizeof utf8, NULL, NULL);
    HANDLE out = GetStdHandle(STD_ERROR_HANDLE);
    if (!WriteConsoleW(out, text, wcslen(text), &written, NULL))
        WriteFile(out, utf8, size - 1, &written, NULL);
#ifdef WINDOWED
    MessageBoxW(NULL, text, L"karar", MB_ICONERROR | MB_SETFOREGROUND);
#endif
    return 1;
}

static void set_environment(void) {
    wchar_t *all = GetEnvironmentStringsW();
    for (wchar_t *entry = all; *entry; entry += wcslen(entry) + 1)
        for (size_t k = 0; k < ARRAYSIZE(FOREIGN); k++)
            if (!_wcsnicmp(entry, FOREIGN[k], wcslen(FOREIGN[k]))) {
                swprintf(text, LONGEST, L"%.*ls", (int)wcscspn(entry, L"="), entry);
                SetEnvironmentVariableW(text, NULL);
            }
    FreeEnvironmentStringsW(all);
    /* The shipped kernels are keyed by these, as in wine.py. */
    SetEnvironmentVariableW(L"NUMBA_CPU_NAME", L"x86-64-v3");
    SetEnvironmentVariableW(L"NUMBA_CPU_FEATURES", L"+avx2");
    swprintf(text, LONGEST, L"%ls\\python\\matplotlib", home);
    SetEnvironmentVariableW(L"MPLCONFIGDIR", text);
    SetEnvironmentVariableW(L"MPL_IGNORE_SYSTEM_FONTS", L"1");
}

#ifdef WINDOWED
static wchar_t log_path[LONGEST];

/* A second launch appends to the log of the first. */
static void log_output(STARTUPINFOW *start) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE;
    WIN32_FILE_ATTRIBUTE_DATA found;
    ExpandEnvironmentStringsW(L"%LOCALAPPDATA%\\karar", log_path, LONGEST - 16);
    CreateDirectoryW(log_path, NULL);
    wcscat(log_path, L"\\karar.log");
    if (GetFileAttributesExW(log_path, GetFileExInfoStandard, &found) && found.nFileSizeLow > LOG_BYTES)
        DeleteFileW(log_path);
    start->dwFlags = STARTF_USESTDHANDLES;
    start->hStdInput = CreateFileW(L"NUL", GENERIC_READ, shared, &inherited, OPEN_EXISTING, 0, NULL);
    start->hStdOutput = start->hStdError = CreateFileW(
        log_path, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES | SYNCHRONIZE, shared, &inherited, OPEN_ALWAYS, 0, NULL);
    SetStdHandle(STD_ERROR_HANDLE, start->hStdError);
}
#else
/* Ctrl-C is for Python, whose exit code is passed on. */
static BOOL WINAPI ignore(DWORD event) { return event == CTRL_C_EVENT; }
#endif

/* As they were typed, so that no quoting is lost. */
static const wchar_t *arguments(void) {
    const wchar_t *at = GetCommandLineW();
    for (BOOL is_quoted = FALSE; *at && (is_quoted || (*at != L' ' && *at != L'\t')); at++)
        is_quoted ^= *at == L'"';
    return at;
}

int wmain(void) {
    STARTUPINFOW start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    DWORD code = 1;
    GetModuleFileNameW(NULL, home, LONGEST);
    *wcsrchr(home, L'\\') = 0;
#ifdef WINDOWED
    const wchar_t *command = L" app";
    DWORD flags = CREATE_NO_WINDOW;
    log_output(&start);
#else
    const wchar_t *command = L"";
    DWORD flags = 0;
    *wcsrchr(home, L'\\') = 0; /* It is in bin, the only folder that goes on the PATH. */
    SetConsoleCtrlHandler(ignore, TRUE);
#endif
    if (!__builtin_cpu_supports("x86-64-v3"))
        return fail(
            L"karar needs a processor with AVX2, as most have had since 2015. This computer's has none.",
            L"karar, AVX2 destekleyen bir işlemci gerektirir; 2015'ten bu yana çoğu işlemci bunu destekler. "
            L"Bu bilgisayarın işlemcisi desteklemiyor.",
            L"");
    set_environment();
    swprintf(python, LONGEST, L"%ls\\python\\python.exe", home);
    swprintf(text, 2 * LONGEST, L"\"%ls\" -m karar%ls%ls", python, command, arguments());
    if (!CreateProcessW(python, text, NULL, NULL, TRUE, flags, NULL, NULL, &start, &child))
        return fail(
            L"karar could not run this file. If it came in a zip file, extract all of that first.",
            L"karar bu dosyayı çalıştıramadı. Bir zip dosyasıyla geldiyse önce tamamını ayıklayın.",
            python);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
#ifdef WINDOWED
    if (code)
        fail(
            L"karar could not start, or has stopped. Your studies are safe. The reason is in this file:",
            L"karar başlayamadı ya da durdu. Çalışmalarınız güvende. Nedeni şu dosyada yazıyor:",
            log_path);
#endif
    return code;
}
