#include "src/file_job.h"

#include "engine/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

void file_job_init(struct file_job *job)
{
    *job = (struct file_job){.done = doorbell_open()};
}

void file_job_deinit(struct file_job *job)
{
    file_job_finish(job);
    close_if_open(&job->done);
}

static void remove_keeping_errno(const char *path)
{
    int cause = errno;
    unlink(path);
    errno = cause;
}

static bool write_new_file(const struct file_job *job, const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    bool is_written = write_all(fd, job->bytes, job->size) && fsync(fd) == 0;
    if (close(fd) == 0 && is_written)
        return true;
    remove_keeping_errno(path);
    return false;
}

static bool replace_file(const struct file_job *job, mode_t mode)
{
    char *temporary = format_text("%s.%d.new", job->path, getpid());
    bool is_written = write_new_file(job, temporary, mode);
    bool is_replaced = is_written && rename(temporary, job->path) == 0;
    if (is_written && !is_replaced)
        remove_keeping_errno(temporary);
    free(temporary);
    return is_replaced;
}

static bool write_file(const struct file_job *job, struct error *error)
{
    struct stat old;
    bool exists = lstat(job->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fail(error, "Not written: %s is not a regular file", job->path);
    if (exists && !job->replaces)
        return fail(error, "Not written: %s exists; export! replaces it", job->path);
    return (exists ? replace_file(job, old.st_mode & PERMISSION_BITS)
                   : write_new_file(job, job->path, NEW_FILE_MODE)) ||
           fail_errno(error, "Not written: %s", job->path);
}

static void *run_job(void *argument)
{
    struct file_job *job = argument;
    job->has_succeeded = write_file(job, &job->outcome);
    if (job->has_succeeded)
        error_set(&job->outcome, "Wrote %s", job->path);
    doorbell_ring(job->done);
    return NULL;
}

bool file_job_start(struct file_job *job, const char *path, char *bytes, size_t size, bool replaces,
                    struct error *error)
{
    *job = (struct file_job){.done = job->done,
                             .replaces = replaces,
                             .path = copy_text(path),
                             .bytes = bytes,
                             .size = size};
    job->is_running = start_thread(&job->thread, "export", run_job, job, error);
    if (!job->is_running)
        file_job_finish(job);
    return job->is_running;
}

const struct error *file_job_finish(struct file_job *job)
{
    if (job->is_running) {
        pthread_join(job->thread, NULL);
        doorbell_wait(job->done, -1, 0);
    }
    free(job->path);
    free(job->bytes);
    job->path = job->bytes = NULL;
    job->is_running = false;
    return &job->outcome;
}
