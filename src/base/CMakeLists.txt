find_package(Threads REQUIRED)

# Each system has a file of each of these names.
set(system_sources address_space.cpp child_process.cpp files.cpp graphics_cards.cpp machine.cpp
                   programs.cpp shared_library.cpp system.cpp threads.cpp vendors.cpp)
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
list(TRANSFORM system_sources PREPEND ${system}/)

add_library(tandem_base STATIC files.cpp kernel_times.cpp object_file.cpp settings.cpp
            ${system_sources} processor/${CMAKE_SYSTEM_PROCESSOR}.cpp)
target_include_directories(tandem_base PUBLIC ${PROJECT_SOURCE_DIR}/src ${system})
target_link_libraries(tandem_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

if(WIN32)
  target_sources(tandem_base PRIVATE windows/c_library.cpp windows/ending.cpp windows/win32.cpp
                 windows/word_wait.cpp)
  target_link_options(tandem_base INTERFACE
    LINKER:--wrap=pthread_cond_destroy,--wrap=pthread_rwlock_destroy)
  include(windows/c_library.cmake)
  target_link_libraries(tandem_base PRIVATE setupapi synchronization ${maths_imports})
else()
  add_library(tandem_old_glibc STATIC EXCLUDE_FROM_ALL linux/old_glibc.cpp)
  function(add_old_libmvec set letter floats doubles)
    math(EXPR bytes "4 * ${floats}")
    add_library(tandem_old_libmvec_${set} OBJECT EXCLUDE_FROM_ALL linux/old_libmvec.cpp)
    target_compile_options(tandem_old_libmvec_${set} PRIVATE -m${set} -ffunction-sections)
    target_compile_definitions(tandem_old_libmvec_${set} PRIVATE TANDEM_REGISTER_BYTES=${bytes}
      TANDEM_FLOATS="_ZGV${letter}N${floats}" TANDEM_DOUBLES="_ZGV${letter}N${doubles}")
    target_link_libraries(tandem_old_glibc PRIVATE tandem_old_libmvec_${set})
  endfunction()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_old_libmvec(avx2 d 8 4)
    add_old_libmvec(avx512f e 16 8)
  endif()
endif()
