/* sbatch_main.c - sbatch as a program of its own. Workflows start it by the thousand, and since it
 * looks up no user it can be linked statically, which the other commands cannot.
 */
#include "cli/commands.h"

int main(int argc, char **argv)
{
    return command_run(sbatch_main, argc, argv);
}
