/* The guest's first process: runs /program, prints its exit status, and stops Bochs. */
#include <stdio.h>
#include <sys/io.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { kShutdownPort = 0x8900, kSetConsoleLevel = 8, kInfoLevel = 7 };

int main(int argc, char** argv) {
  (void)argc;
  /* cpuinfo reads /proc and /sys. */
  mount("proc", "/proc", "proc", 0, NULL);
  mount("sys", "/sys", "sysfs", 0, NULL);
  mount("dev", "/dev", "devtmpfs", 0, NULL);
  /* The kernel then says where a program crashed. */
  klogctl(kSetConsoleLevel, NULL, kInfoLevel);

  if (fork() == 0) {
    argv[0] = "/program";
    execv(argv[0], argv);
    perror(argv[0]);
    return 127;
  }
  int status = -1;
  wait(&status);
  printf("guest exit status %d\n",
         WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  fflush(stdout);
  tcdrain(STDOUT_FILENO);

  ioperm(kShutdownPort, 1, 1);
  for (const char* letter = "Shutdown"; *letter != '\0'; ++letter) outb(*letter, kShutdownPort);
  return 0;
}
