from teacher_student.commands import main

if __name__ == "__main__":
    main()
