! A Fortran probe. It answers every line with its team's size.
program team
    use, intrinsic :: iso_fortran_env, only: output_unit
    use omp_lib, only: omp_get_num_threads
    implicit none
    integer :: threads, status, i

    print '(a)', 'ready'
    do
        flush (output_unit)
        read (*, '(a)', iostat=status)
        if (status /= 0) exit
        threads = 0
        !$omp parallel do schedule(dynamic) reduction(max: threads)
        do i = 1, 100
            threads = omp_get_num_threads()
        end do
        print '(i0)', threads
    end do
end program
